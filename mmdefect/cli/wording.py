"""Results that several commands print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mmdefect.pages.wording import percent

if TYPE_CHECKING:
    from mmdefect.evaluation.parts import Rate


def rate_text(title: str, rate: "Rate", kind: str) -> str:
    """Return a rate among parts of some ``kind``, with its counts and interval."""
    if not rate.total:
        return f"{title} unknown: there is no {kind} part"
    interval = f"95% interval {percent(rate.low)} to {percent(rate.high)}"
    return f"{title} {percent(rate.value)} ({rate.events} of {rate.total} {kind}; {interval})"


def detections_text(detections: Sequence[dict[str, Any]]) -> str:
    """Return what ``Detections.to_json`` gives, on one line."""
    return "; ".join(
        f"{each['class']} {each['score']:.2f} {[round(side) for side in each['box']]}" for each in detections
    )
