"""One table as Markdown, CSV and LaTeX. Names in it stay text in each."""

import csv
import io
import re
from dataclasses import dataclass
from typing import Any

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "[": "{[}", "]": "{]}", "*": "{*}"},
}


@dataclass(frozen=True)
class Table:
    """Rounded cells for reading, and unrounded records for computing."""

    title: str
    caveats: list[str]
    header: list[str]
    cells: list[list[str]]  # a row's first is its name
    notes: list[str]
    records: list[dict[str, Any]]


def markdown_text(text: str) -> str:
    """Return text on one line, which Markdown will show as it is."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))


def as_markdown(table: Table) -> str:
    """Return the table with its title, caveats and notes. Columns line up, so it reads well unrendered."""
    rows = [[markdown_text(cell) for cell in row] for row in (table.header, *table.cells)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    grid = [
        f"| {' | '.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])} |" for row in rows
    ]
    caveats = [f"**{markdown_text(caveat)}**" for caveat in table.caveats]
    parts = [f"## {markdown_text(table.title)}", *caveats, "\n".join(grid), *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"


def as_csv(table: Table) -> str:
    """Return the records, each with the caveats."""
    records = [record | {"caveats": " ".join(table.caveats)} for record in table.records]
    columns = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    rows: list[list[Any]] = [columns, *([record.get(column) for column in columns] for record in records)]
    csv.writer(text, lineterminator="\n").writerows([map(_inert, row) for row in rows])
    return text.getvalue()


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and re.match(r"[=+\-@\s]", value) else value


def as_latex(table: Table) -> str:
    """Return a float that needs the packages booktabs and graphicx. It shrinks if it is wider than the text."""

    def line(cells: list[str]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    caveats = "".join(rf" \textbf{{{_latex_text(caveat)}}}" for caveat in table.caveats)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}[htbp]",
        rf"\caption{{{_latex_text(table.title)}.{caveats}}}",
        r"\medskip\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(table.header[1:])}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.cells),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\medskip\parbox{{\linewidth}}{{\footnotesize {_latex_text(' '.join(table.notes))}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)


FORMATS = {"md": as_markdown, "csv": as_csv, "tex": as_latex}
