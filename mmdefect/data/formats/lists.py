"""Splits given as lists of images: Darknet's ``train.txt`` and Pascal VOC's ``ImageSets``."""

from mmdefect.data.dataset import Split
from mmdefect.data.documents import read_lines
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Labels
from mmdefect.data.names import folded, folder_of, side_named, stem, words


def read_lists(folder: Folder, labels: Labels) -> None:
    """Record the sides that the folder's lists give."""
    sources = {annotation.source for annotation in labels.annotations}
    lists = [file for file in folder.ending(".txt") if side_named(stem(file)) and file not in sources]
    if not lists:
        return
    # VOC keeps other tasks' lists beside those for detection, which are in Main.
    home = folder_of(min(lists, key=lambda file: ("/main/" not in folded(file), file.count("/"))))
    for file in sorted(lists, key=_is_trainval):
        side = side_named(stem(file))
        if folder_of(file) == home and side:
            for image in listed_images(folder, labels, file, side):
                if not (_is_trainval(file) and "val" in labels.sides.get(image, ())):
                    labels.assign(image, side)


def listed_images(folder: Folder, labels: Labels, file: str, side: Split) -> list[str]:
    """Return the images that a list names, and report those that are missing."""
    images = []
    with labels.reading(file):
        for line, text in read_lines(folder.root / file):
            with labels.reading(file, line):
                near = f"{folder_of(file)}/{side}" if "/" not in text.replace("\\", "/") else folder_of(file)
                image = folder.index.find(text, near) or folder.index.find(text.split()[0], near)
                if image:
                    images.append(image)
                else:
                    labels.note(
                        "warning", "stale-list", file, f"lists {text!r:.100}, which is not here.", line
                    )
    return images


def _is_trainval(file: str) -> bool:
    return "trainval" in words(stem(file))
