"""Reading a dataset as its owner saved it, whichever format that is."""

import os
from collections import Counter
from pathlib import Path

from mmdefect.data.assembly import assemble
from mmdefect.data.dataset import Dataset
from mmdefect.data.documents import DocumentError, read_lines
from mmdefect.data.formats import box_table, coco, labelme, masks, voc, yolo
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Annotation, Labels
from mmdefect.data.formats.lists import read_lists
from mmdefect.data.listing import is_image, list_files, suffix
from mmdefect.data.names import folder_of, holds_good_parts, side_named, telling_parts
from mmdefect.errors import InputError
from mmdefect.files import StrPath

_READERS = {  # by the extensions of the file that DATA may name
    (".yaml", ".yml", ".txt", ".names", ".data"): (yolo.read,),
    (".json",): (coco.read, labelme.read),
    (".xml",): (voc.read,),
    (".csv", ".tsv"): (box_table.read,),
}
_ACCEPTED = (
    "Accepted are COCO JSON, YOLO text (class, centre x, centre y, width, height, in fractions of the "
    "image), Pascal VOC XML, LabelMe JSON, masks named after their photos, and a CSV with the header "
    "file,class,xmin,ymin,xmax,ymax."
)


def read_dataset(path: StrPath, *, assume_good: bool = False) -> Dataset:
    """Read a dataset from its folder, its ``data.yaml`` or its annotation file; ``demo`` is the generated one.

    Faults in single files become findings, and images are not decoded. With ``assume_good``, an image that
    has no labels is a good part, unless its whole split has none.
    """
    if path == "demo":
        from mmdefect.data.generated import demo_dataset

        path = demo_dataset()
    folder = _open(Path(path))
    labels = _read_labels(folder)
    if labels is None:
        raise InputError(
            f"{path}: no labels that can be read without guessing. {_survey(folder)} {_ACCEPTED}"
        )
    if not labels.sides:
        read_lists(folder, labels)
    labels.not_photos |= {
        file for file, photo in masks.mask_files(folder).items() if folder.index.has_stem(photo)
    }
    return assemble(folder, labels, assume_good)


def _open(path: Path) -> Folder:
    if not path.exists():
        raise InputError(
            f"{path}: no such file or folder. DATA is a dataset's folder or its annotation file."
        )
    path = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow a link away from the images)
    if path.is_dir():
        return Folder(path)
    if not any(suffix(path.name) in suffixes for suffixes in _READERS):
        raise InputError(f"{path}: not an annotation file. Give the dataset's folder, unpacked. {_ACCEPTED}")
    root = path.parent if suffix(path.name) in (".yaml", ".yml") else _folder_with_images(path.parent)
    return Folder(root, path.relative_to(root).as_posix())


def _folder_with_images(home: Path) -> Path:
    """Climb from ``annotations/`` or ``labels/train/`` to the folder that also holds the images."""
    if any(map(is_image, list_files(home))):
        return home
    if side_named(home.name) and not telling_parts(home.parent.name):
        return home.parent.parent
    plain = side_named(home.name) or not telling_parts(home.name)
    return home.parent if plain or (home.parent / "images").is_dir() else home


def _read_labels(folder: Folder) -> Labels | None:
    """Return the labels of the format that covers most images."""
    found = [
        labels
        for suffixes, readers in _READERS.items()
        if folder.chosen is None or suffix(folder.chosen) in suffixes
        for read in readers
        if (labels := read(folder))
    ]
    if not folder.chosen and not any(_covered(labels) for labels in found) and (labels := masks.read(folder)):
        found.append(labels)
    if not found:
        all_good = folder.images and all(holds_good_parts(folder_of(image)) for image in folder.images)
        return Labels("folders") if all_good else None
    best = max(found, key=_merit)
    for other in found:
        if other is not best and other.annotations:
            _set_aside(best, other)
    return best


def _merit(labels: Labels) -> tuple[int, int]:
    return len(_covered(labels)), sum(not annotation.doubtful for annotation in labels.annotations)


def _covered(labels: Labels) -> set[str]:
    return {annotation.image for annotation in labels.annotations if annotation.image}


def _set_aside(best: Labels, other: Labels) -> None:
    """Report a second format's labels. A part that only they call defective must not pass for good."""
    message = (
        f"The folder also holds {other.format} labels, which are not used. "
        "To use them instead, give one of their files as DATA."
    )
    best.note("warning", "other-format", other.annotations[0].source, message)
    defective = {annotation.image for annotation in best.annotations if annotation.marks}
    doubted = {each.image: each for each in other.annotations if each.marks and each.image not in defective}
    for annotation in best.annotations:
        annotation.doubtful |= annotation.image in doubted
    covered = _covered(best)
    for image, annotation in doubted.items():
        if image:
            message = f"has boxes only in {annotation.source}, which is not used, so it is left out."
            best.note("warning", "only-other-format", image, message)
            if image not in covered:
                best.annotations.append(Annotation(annotation.source, image, image, doubtful=True))


def _survey(folder: Folder) -> str:
    """Say what a folder holds, with a line of what may be its labels."""
    others = [folder.chosen] if folder.chosen else [file for file in folder.files if not is_image(file)]
    endings = Counter(filter(None, map(suffix, others))).most_common(3)
    found = "Found " + ", ".join(
        [f"{len(folder.images)} images", *(f"{n} {end} files" for end, n in endings)]
    )
    examples = [file for file in others if endings and suffix(file) == endings[0][0]]
    for file in examples[len(examples) // 2 :][:1]:
        try:
            return f"{found}; {file} starts with {read_lines(folder.root / file)[0][1][:80]!r}."
        except (DocumentError, IndexError):
            pass
    return f"{found}."
