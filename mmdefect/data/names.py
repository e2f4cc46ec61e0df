"""What the names of files and folders mean: a side of a split, good parts, or only a kind of file."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from mmdefect.data.dataset import Split

SIDES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
MASK_WORDS = frozenset(
    {"mask", "masks", "gt", "groundtruth", "ground", "truth", "seg", "segmentation", "segmentationclass"}
    | {"label", "labels", "annotation", "annotations", "ann", "anno"}
)
_GENERIC = MASK_WORDS | {
    *("image", "images", "img", "imgs", "jpegimages", "jpg", "png", "photos", "pictures", "pics"),
    *("xml", "xmls", "json", "jsons", "txt", "data", "dataset", "set", "obj"),
}
_GOOD = re.compile(
    # A short code or a numbered line may come first, as in MT_Free or line2_ok; a negation may not.
    r"((?!(no|not|non|n|un|ng) )([a-z]{1,3}|\w*\d|train|val|valid|test) )?(good|ok|free)"
    r"|normal|pass|passed|negatives?|backgrounds?|flawless|gut|良品|合格|正常|无缺陷"
    r"|defect ?free|(no|non|without) ?defect(s|ive)?"
)


def folded(name: str) -> str:
    """Return a path as it is compared: forward slashes, one letter case, one form of each accent."""
    return unicodedata.normalize("NFC", name.replace("\\", "/")).casefold()


def folder_of(file: str) -> str:
    """Return a file's folder, which is empty at the root."""
    return file.rpartition("/")[0]


def stem(file: str) -> str:
    """Return a file's name without folder and extension."""
    name = file.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def words(name: str) -> list[str]:
    """Return a name's runs of letters, in lower case."""
    return re.findall(r"[^\W\d_]+", folded(name))


def side_named(name: str) -> Split | None:
    """Return the side that a name such as ``valid``, ``train2017`` or ``test_images`` stands for."""
    rest = [word for word in words(name) if word not in _GENERIC]
    return SIDES.get(rest[0]) if len(rest) == 1 else None


def side_mentioned(name: str) -> Split | None:
    """Return the one side that a name such as ``instances_val2017`` mentions among other words."""
    sides = {SIDES[word] for word in words(name) if word in SIDES}
    return sides.pop() if len(sides) == 1 else None


@lru_cache(maxsize=4096)
def side_of(folder: str) -> Split | None:
    """Return the side of the innermost folder on this path that is named after one."""
    return next(filter(None, map(side_named, reversed(folder.split("/")))), None)


@lru_cache(maxsize=4096)
def telling_parts(folder: str) -> tuple[str, ...]:
    """Return the folders on a path that tell its files from others: not ``images``, ``labels`` and such."""
    parts = (part for part in folder.split("/") if part not in ("", ".", ".."))
    generic = ((part, set(words(part)) <= _GENERIC and not any(map(str.isdigit, part))) for part in parts)
    return tuple(side_named(part) or part for part, plain in generic if not plain)


def means_good(name: str) -> bool:
    """Return whether a folder or class of this name holds parts without defects."""
    spaced = re.sub(r"[\s_-]+", " ", folded(name)).strip()
    return bool(_GOOD.fullmatch(re.sub(r" (images|imgs|parts|samples|photos)$", "", spaced)))


@lru_cache(maxsize=4096)
def holds_good_parts(folder: str) -> bool:
    """Return whether any folder on this path is named for parts without defects."""
    return any(map(means_good, folder.split("/")))


def means_background(name: str) -> bool:
    """Return whether an entry in a list of classes stands for the surface itself."""
    return folded(name).strip("_") == "background"


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many folders two paths have in common before they part."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
