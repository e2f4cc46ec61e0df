"""A CSV with a row for each box, in pixels from (0, 0). A row with no box is a good part."""

import re
from collections.abc import Set

from mmdefect.data.documents import DocumentError, number
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Annotation, Box, Labels, Mark, class_name, stated_size
from mmdefect.data.names import folder_of, means_good, side_mentioned, side_named, stem
from mmdefect.data.table import FILE_COLUMNS, SPLIT_COLUMNS, Row, read_table

_COLUMNS = {
    "file": FILE_COLUMNS,
    "class": (
        *("classname", "labelname", "categoryname", "class", "label", "category"),
        *("defect", "defecttype", "defectclass", "type", "name", "classid", "categoryid"),
    ),
    "xmin": ("xmin", "x1", "left", "x", "bboxx"),
    "ymin": ("ymin", "y1", "top", "y", "bboxy"),
    "xmax": ("xmax", "x2", "right"),
    "ymax": ("ymax", "y2", "bottom"),
    "cx": ("cx", "xcenter", "centerx", "xcentre"),
    "cy": ("cy", "ycenter", "centery", "ycentre"),
    "w": ("bboxwidth", "boxwidth", "w", "width"),
    "h": ("bboxheight", "boxheight", "h", "height"),
    "image_width": ("imagewidth", "imgwidth", "width"),
    "image_height": ("imageheight", "imgheight", "height"),
    "split": SPLIT_COLUMNS,
    "score": ("score", "confidence", "conf"),
}
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_LAYOUTS = (_CORNERS, ("cx", "cy", "w", "h"), ("xmin", "ymin", "w", "h"))


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's tables of boxes."""
    labels = Labels("csv")
    files = folder.ending(".csv", ".tsv")
    for file in [folder.chosen] if folder.chosen in files else files:
        with labels.reading(file):
            rows = read_table(folder.root / file, _COLUMNS, _suffices)
            if rows and "class" not in rows[0].cells:
                raise DocumentError("no column is titled class or label. Add one with each box's class.")
            if rows and ("score" not in rows[0].cells or file == folder.chosen):  # else a model's output
                _read_rows(folder, labels, file, rows)
    return labels if labels.annotations or labels.findings else None


def _layout(columns: Set[str]) -> tuple[str, ...]:
    return next((layout for layout in _LAYOUTS if set(layout) <= columns), ())


def _suffices(columns: Set[str]) -> bool:
    return "file" in columns and bool(_layout(columns))


def _read_rows(folder: Folder, labels: Labels, file: str, rows: list[Row]) -> None:
    layout = _layout(rows[0].cells.keys())
    # 1,234 may be a decimal or a thousand; a cell such as 12,5 settles it.
    decimal_comma = any(re.search(r",(\d{1,2}|\d{4,})$", row.cells[key]) for row in rows for key in layout)
    annotations: dict[str, Annotation] = {}
    for row in rows:
        cells, name = row.cells, row.cells["file"]
        side = side_named(cells.get("split", "")) or side_mentioned(stem(file))
        annotation = Annotation(file, name, None, line=row.line)
        with labels.reading(annotation, row.line):
            if not name:
                raise DocumentError("the row names no image. Fill in the file on every row.")
            if cells.get("split") and not side_named(cells["split"]):
                raise DocumentError(f"the split is {cells['split']!r}; it must be train, val or test.")
            annotation.image = folder.index.find(name, "/".join(filter(None, (folder_of(file), side))))
        annotation = annotations.setdefault(annotation.image or name, annotation)
        labels.assign(annotation.image, side)
        if layout == _CORNERS:
            annotation.size_hw = stated_size(cells.get("image_height"), cells.get("image_width"))
        with labels.reading(annotation, row.line):
            blank = all(cells[key].lower() in ("", "0", "na", "n/a", "nan", "null", "-") for key in layout)
            if not (blank and (not cells["class"] or means_good(cells["class"]))):
                box = _box(layout, [_value(cells[key], key, decimal_comma) for key in layout])
                annotation.marks.append(Mark(class_name(cells["class"]), box, line=row.line))
    labels.annotations += annotations.values()


def _value(text: str, column: str, decimal_comma: bool) -> float:
    if "," in text and not decimal_comma:
        raise DocumentError(f"{column} is {text!r}, whose comma may mark decimals or thousands. Use a point.")
    return number(text.replace(",", "."), column)


def _box(layout: tuple[str, ...], values: list[float]) -> Box:
    x, y, third, fourth = values
    if layout == _CORNERS:
        return x, y, third, fourth
    if layout[0] == "cx":
        x, y = x - third / 2, y - fourth / 2
    return x, y, x + third, y + fourth
