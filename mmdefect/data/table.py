"""CSV files as spreadsheets save them: any separator, any letter case, a title above the header."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mmdefect.data.documents import DocumentError, read_text

FILE_COLUMNS = (
    *("file", "filename", "filepath", "imagepath", "imgpath", "path"),
    *("image", "imagename", "imagefile", "img", "imgname", "imageid"),
)
SPLIT_COLUMNS = ("split", "subset", "set")
_HEADER_WITHIN = 30  # rows


@dataclass(frozen=True)
class Row:
    """One record, with its stripped cells under the caller's names for the columns."""

    line: int
    cells: dict[str, str]


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], suffices: Callable[[Set[str]], bool]
) -> list[Row] | None:
    """Return the rows under the first header whose columns suffice, or None if there is no such header.

    ``columns`` gives each column's accepted titles, best first, in lower case without punctuation.
    """
    text = read_text(path)
    for separator in ",;\t|":
        records = _records(text, separator)
        for line, header in _first(records):
            titles = [re.sub(r"[\W_]", "", title.casefold()) for title in header]
            found = {
                name: titles.index(title)
                for name, accepted in columns.items()
                for title in reversed(accepted)
                if title in titles
            }
            if suffices(found.keys()):
                for position in found.values():
                    if titles.count(titles[position]) > 1:
                        raise DocumentError(f"two columns are titled {header[position]!r}. Keep one.", line)
                return [_row(at, cells, header, found) for at, cells in records if cells != header]
    return None


def _first(records: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    with suppress(DocumentError):  # quotes that make no sense with this separator
        yield from itertools.islice(records, _HEADER_WITHIN)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise DocumentError(f"not valid CSV ({error}). Check the quotes.", reader.line_num) from error


def _row(line: int, cells: list[str], header: list[str], found: dict[str, int]) -> Row:
    if len(cells) > len(header):
        raise DocumentError(
            f"the row has {len(cells)} cells and the header {len(header)}. "
            "Put quotes around values that hold the separator.",
            line,
        )
    row = {name: cells[position] if position < len(cells) else "" for name, position in found.items()}
    if any("\n" in cell or "\r" in cell for cell in row.values()):
        raise DocumentError("a cell runs over several lines. Check the quotes.", line)
    return Row(line, row)
