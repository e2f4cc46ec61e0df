"""What a YOLO dataset says about itself: its class names, and which images are on which side."""

import posixpath
from pathlib import Path
from typing import Any

from mmdefect.data.dataset import Split
from mmdefect.data.documents import DocumentError, read_yaml
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Labels, class_name
from mmdefect.data.formats.lists import listed_images
from mmdefect.data.listing import suffix
from mmdefect.data.names import SIDES, folded, folder_of, side_of, stem
from mmdefect.errors import InputError


def read_description(folder: Folder, labels: Labels) -> dict[int, str] | None:
    """Record the sides that the folder's ``data.yaml`` gives, and return its classes by number."""
    files = folder.ending(".yaml", ".yml")
    found: dict[str, tuple[dict[int, str], dict[str, Any]]] = {}
    for file in [folder.chosen] if folder.chosen in files else files:
        try:
            document = read_yaml(folder.root / file)
            keys = {folded(k).strip(): v for k, v in document.items()} if isinstance(document, dict) else {}
            if "names" in keys:
                found[file] = _classes(keys), keys
            elif file == folder.chosen:
                raise DocumentError(
                    'has no "names". List the classes under it, in the order of their numbers.'
                )
        except DocumentError as error:
            if file == folder.chosen or _is_usual(file):
                raise error.naming(folder.root / file) from error
    if not found:
        return None
    file = min(found, key=_rank)
    for other in found:
        if _rank(other) == _rank(file) and found[other][0] != found[file][0]:
            raise InputError(
                f"{folder.root}: {file} and {other} list different classes. Give the one you mean as DATA."
            )
    classes, keys = found[file]
    for key, value in keys.items():
        for stated in (value if isinstance(value, list) else [value]) if key in SIDES else ():
            if isinstance(stated, str) and stated not in ("", "null", "~", "None"):
                _read_side(folder, labels, file, SIDES[key], stated, str(keys.get("path", "")))
    return classes


def _is_usual(file: str) -> bool:
    return folded(stem(file)) in ("data", "dataset")


def _rank(file: str) -> tuple[int, bool]:
    return file.count("/"), not _is_usual(file)


def _classes(keys: dict[str, Any]) -> dict[int, str]:
    names = keys["names"]
    if isinstance(names, dict) and all(key.strip().isdecimal() for key in names):
        classes = dict(sorted((int(key), class_name(name)) for key, name in names.items()))
    elif isinstance(names, list):
        classes = dict(enumerate(map(class_name, names)))
    else:
        raise DocumentError('"names" must be a list, such as [scratch, dent], or map numbers to names.')
    count = keys.get("nc")
    if isinstance(count, str) and count.isdecimal() and int(count) != len(classes):
        raise DocumentError(f'"nc" is {count}, but "names" lists {len(classes)}. Correct one of them.')
    return classes


def _read_side(folder: Folder, labels: Labels, file: str, side: Split, stated: str, base: str) -> None:
    place = _inside(folder, file, posixpath.join(base, stated))
    place = _outside(folder, file, stated, base) if place is None else place
    if place is None:
        if folder.images and side not in {side_of(folder_of(image)) for image in folder.images}:
            labels.note("warning", "stale-list", file, f"{side}: {stated} is not here.")
    elif suffix(place) == ".txt":
        for image in listed_images(folder, labels, place, side):
            labels.assign(image, side)
    else:
        for image in folder.images:
            if not place or image.startswith(f"{place}/"):
                labels.assign(image, side)


def _inside(folder: Folder, file: str, stated: str) -> str | None:
    """Return the longest end of a stated path that exists here.

    Paths go stale when a dataset is copied, and one that still resolves may lead to the original.
    """
    places = {folded(path): path for path in folder.ending(".txt")}
    for path in {folder_of(image) for image in folder.images}:
        while path:
            places[folded(path)] = path
            path = folder_of(path)
    parts = [part for part in folded(stated).split("/") if part not in ("", ".", "..")]
    side = side_of("/".join(parts[-2:]))
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        if side and side_of(tail) != side:  # `valid/images` is not any folder called `images`
            break
        for home in (folded(folder_of(file)), ""):
            if (path := posixpath.join(home, tail)) in places:
                return places[path]
    return None if parts else folder_of(file)


def _outside(folder: Folder, file: str, stated: str, base: str) -> str | None:
    """Add the images of a description that is kept apart from them, and their labels."""
    if any(not image.startswith("../") for image in folder.images) and file != folder.chosen:
        return None
    path = Path(posixpath.normpath((folder.root / file).parent / base / stated.replace("\\", "/")))
    if path.is_relative_to(folder.root) or not path.exists():
        return None
    if path.is_file():
        return f"{folder.include(path.parent)}/{path.name}"
    before, images, after = path.as_posix().rpartition("/images")
    if images:
        folder.include(Path(f"{before}/labels{after}"))
    return folder.include(path)


def class_lists(folder: Folder, labels: Labels) -> dict[str, dict[int, str]]:
    """Return the classes in each ``classes.txt`` or ``.names`` file. LabelImg writes one in every folder."""
    lists = {}
    for file in folder.ending(".txt", ".names", ".labels"):
        named = folded(stem(file)).strip("_") in ("classes", "labels", "names", "class_names")
        if suffix(file) != ".txt" or (named and not folder.index.has_stem(stem(file))):
            with labels.reading(file):
                lists[file] = dict(enumerate(folder.class_list(file)))
    return lists
