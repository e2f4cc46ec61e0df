"""A dataset's folder as the readers of all formats see it."""

import itertools
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from mmdefect.data.documents import DocumentError, read_json, read_lines
from mmdefect.data.formats.labels import Annotation, Labels, class_name
from mmdefect.data.index import ImageIndex
from mmdefect.data.listing import is_image, list_files, suffix
from mmdefect.data.names import folder_of, stem
from mmdefect.errors import InputError


class Folder:
    """The files under ``root``. ``chosen`` is the one that the user named instead of the folder, if any."""

    def __init__(self, root: Path, chosen: str | None = None) -> None:
        self.root = root
        self.chosen = chosen
        self._index(list_files(root))

    def _index(self, files: list[str]) -> None:
        garbled = {file for file in files if re.search("[\ud800-\udfff]", file)}
        if image := min(filter(is_image, garbled), default=None):
            raise InputError(
                f"{self.root}: the name {image!r} is not UTF-8. Rename such files, or unpack their archive "
                "again with its own encoding."
            )
        self.files = [file for file in files if file not in garbled]
        self.images = list(filter(is_image, self.files))
        self.index = ImageIndex(self.root, self.images)

    def include(self, outside: Path) -> str:
        """Add the files of a folder that lies elsewhere, and return its path from the root."""
        prefix = Path(os.path.relpath(outside, self.root)).as_posix()
        if outside.is_dir():
            self._index(sorted({*self.files, *(f"{prefix}/{file}" for file in list_files(outside))}))
        return prefix

    def ending(self, *suffixes: str) -> list[str]:
        """Return the files with one of these extensions."""
        return [file for file in self.files if suffix(file) in suffixes]

    @cached_property
    def json(self) -> dict[str, Any]:
        """Each JSON file's value, or the ``DocumentError`` that reading it gave."""
        values: dict[str, Any] = {}
        for file in self.ending(".json"):
            try:
                values[file] = value = read_json(self.root / file)
                if isinstance(value, dict):
                    value.pop("imageData", None)  # LabelMe's copy of the image
            except DocumentError as error:
                values[file] = error
        return values

    def class_list(self, file: str) -> list[str]:
        """Return the names in a file that lists one class a line."""
        lines = read_lines(self.root / file)
        for (before, _), (line, _) in itertools.pairwise(lines):
            if line != before + 1:  # some tools give such a line a number, and some do not
                raise DocumentError(
                    "a line without a class makes the numbers unclear. Delete it.", before + 1
                )
        return [class_name(name) for _, name in lines]

    def annotation(self, labels: Labels, source: str, stated: str | None = None) -> Annotation:
        """Add the annotation for a file that labels one image.

        The file's own name comes first: the name stated inside goes stale when files are renamed.
        """
        name, near = stem(source), folder_of(source)
        if stated and stem(stated.replace("\\", "/")) == name:
            name = stated.replace("\\", "/").rpartition("/")[2]
        annotation = Annotation(source, name, None)
        labels.annotations.append(annotation)
        with labels.reading(annotation):
            image = self.index.find(name, near) or (self.index.find(stated, near) if stated else None)
            annotation.image = image
            if image and self.index.is_far(image, near):
                message = f"has no image in its own place, so it was paired with {image}. Check that it fits."
                labels.note("warning", "far-image", source, message)
        return annotation
