"""Showing many findings in few lines."""

from collections import defaultdict
from collections.abc import Iterable

from mmdefect.data.dataset import Finding

LEVELS = ("error", "warning", "info")


def by_kind(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Return the findings of each kind, gravest kinds first."""
    kinds = defaultdict(list)
    for finding in findings:
        kinds[finding.level, finding.kind].append(finding)
    return sorted(kinds.values(), key=lambda kind: LEVELS.index(kind[0].level))


def summary_lines(findings: Iterable[Finding], most: int) -> list[str]:
    """Return up to ``most`` lines for each kind of finding, and how many more there are."""
    lines = []
    for kind in by_kind(findings):
        lines += [f"{finding.level}: {finding}" for finding in kind[:most]]
        if len(kind) > most:
            lines[-1] += f" (and {len(kind) - most:,} more like it)"
    return lines
