"""Finding the image that a label, a list or a CSV row means, however stale the path it gives."""

import filecmp
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from mmdefect.data.documents import DocumentError
from mmdefect.data.listing import is_image
from mmdefect.data.names import folded, folder_of, shared_start, side_of, stem, telling_parts


class ImageIndex:
    """A dataset's images by path, and by name regardless of folder, letter case and extension."""

    def __init__(self, root: Path, images: Iterable[str]) -> None:
        self._root = root
        self._paths = set(images)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_place: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
        for image in sorted(self._paths):
            name = folded(image)
            self._by_stem[stem(name)].append(image)
            self._by_place[telling_parts(folder_of(name)), stem(name)].append(image)
        self._places = {place for place, _ in self._by_place}

    def has_stem(self, name: str) -> bool:
        """Return whether some image has this name before its extension."""
        return folded(name) in self._by_stem

    def find(self, name: str, near: str = "") -> str | None:
        """Return the image that ``name`` means when stated in the folder ``near``, or None.

        Raises ``DocumentError`` when different images fit equally well.
        """
        stated = name.replace("\\", "/")
        if (beside := posixpath.normpath(posixpath.join(near, stated))) in self._paths:
            return beside
        if "/" in stated and stated in self._paths:
            return stated
        stated = folded(stated)
        key = stated.rpartition("/")[2]
        if is_image(key) and key not in self._by_stem:  # part.jpg.png is labelled by part.jpg.txt
            key = stem(key)
        place = telling_parts(folder_of(folded(beside)))
        candidates = self._by_place.get((place, key)) or self._by_stem.get(key)
        if not candidates or len(candidates) == 1:
            return candidates[0] if candidates else None
        fits = {image: _fit(folded(image), stated, folded(near), place) for image in candidates}
        best = max(fits.values())
        first, *others = (image for image, fit in fits.items() if fit == best)
        for other in others:
            if not filecmp.cmp(self._root / first, self._root / other, shallow=False):
                raise DocumentError(
                    f"{name!r} could be {first} or {other}. State the image's folder, or rename one of them."
                )
        return first

    def is_far(self, image: str, near: str) -> bool:
        """Return whether labels kept in the folder ``near`` would be expected to belong to other images."""
        here, there = folded(near), folded(folder_of(image))
        if side_of(here) and side_of(there) and side_of(here) != side_of(there):
            return True
        place = telling_parts(here)
        return place in self._places and telling_parts(there)[: len(place)] != place


def _fit(image: str, stated: str, near: str, place: tuple[str, ...]) -> tuple[int, ...]:
    folder = folder_of(image)
    return (
        shared_start(folder.split("/")[::-1], stated.split("/")[-2::-1]),
        side_of(folder) == side_of(near),
        len(set(telling_parts(folder)) & set(place)),
        image.rpartition("/")[2] == stated.rpartition("/")[2],
        shared_start(folder.split("/"), near.split("/")),
        -len(telling_parts(folder)),
    )
