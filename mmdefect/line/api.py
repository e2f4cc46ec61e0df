"""``inspect``: verdicts for files and folders, once or as they arrive."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from mmdefect.data.images import find_images, write_image
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.line.inspector import Inspection, Inspector, Source
from mmdefect.line.watching import watch_folders
from mmdefect.progress import logger

if TYPE_CHECKING:
    from mmdefect.line.audit import AuditLog


def inspect(
    bundle: StrPath,
    images: Source | Sequence[Source],
    *,
    watch: bool = False,
    log: StrPath | None = None,
    draw: StrPath | None = None,
    engine: str = "auto",
    on_verdict: Callable[[Inspection], object] | None = None,
    stop: Event | None = None,
) -> list[Inspection]:
    """Judge image files, the images under folders, bytes or arrays. Keep an ``Inspector`` to judge one at a time.

    Args:
        watch: Follow the folders until ``stop`` is set. The answers then go to ``on_verdict`` and are not kept.
        log: Append an audit record for each image here. A watcher skips what its log already holds.
        draw: A folder for pictures of the parts that fail or need review.
        on_verdict: Called with each answer as soon as it has been logged.
    """
    sources = [images] if isinstance(images, str | os.PathLike | bytes | np.ndarray) else list(images)
    places = [Path(each).resolve() for each in sources if isinstance(each, str | os.PathLike)]
    if draw and any(Path(draw).resolve().is_relative_to(place) for place in places):
        raise InputError(f"{draw}: lies among the images, so drawings would be judged too. Draw elsewhere.")
    if draw and not find_spec("matplotlib"):
        raise InputError("--draw needs matplotlib, for its fonts. Install it, or leave out --draw.")
    if watch and not 0 < len(places) == len(sources):
        raise InputError("Give the folders to watch.")
    inspector = Inspector(bundle, engine=engine, hashes=watch or log is not None)
    answers = []
    with ExitStack() as stack:
        audit: AuditLog | None = None
        if log or watch:
            from mmdefect.line import audit as audits  # whose imports would delay every first verdict

            path = Path(log) if log else _journal(Path(bundle), places)
            audit = stack.enter_context(closing(audits.AuditLog(path, inspector.bundle)))

        def report(answer: Inspection, **more: Any) -> Inspection:
            if draw and answer.verdict in ("review", "fail"):
                _draw(answer, Path(draw) / answer.verdict)
            answer = replace(answer, pixels=None) if draw else answer
            if audit:
                audit.append(answer, **more)
            if on_verdict:
                on_verdict(answer)
            return answer

        if watch and audit:
            logger.info("Watching with %s. The log is %s.", inspector.engine.name, path)
            for news in watch_folders(inspector, places, audit.records(), stop or Event(), pixels=bool(draw)):
                if news:
                    report(news[0], watched=news[1]._asdict())
                else:
                    audit.sync()
        else:
            answers = list(map(report, inspector.inspect_each(_expand(sources), pixels=bool(draw))))
    return answers


def _expand(sources: Sequence[Source]) -> list[Source]:
    """Replace each folder by its images. A missing file stays, and gets the verdict ``error``."""
    if not sources:
        raise InputError("No images were given. Name image files, or folders that hold them.")
    if len(sources) == 1 and isinstance(sources[0], str | os.PathLike):
        return [*find_images([sources[0]])]
    expanded: list[Source] = []
    for each in sources:
        expanded += (
            find_images([each]) if isinstance(each, str | os.PathLike) and Path(each).is_dir() else [each]
        )
    return expanded


def _journal(bundle: Path, folders: Sequence[Path]) -> Path:
    """Return where a watcher without a log of the user's remembers what it has judged."""
    from platformdirs import user_state_path

    key = hashlib.sha256(b"\0".join(map(os.fsencode, [bundle.resolve(), *sorted(folders)]))).hexdigest()
    return user_state_path("mmdefect") / f"watch-{key[:16]}.jsonl"


def _draw(answer: Inspection, folder: Path) -> None:
    """Save a picture under a name that nothing has yet, as cameras reuse theirs."""
    from mmdefect.line.pictures import draw_answer  # matplotlib takes long to import

    stem = Path(answer.file or "image").stem
    names = (f"{stem}{f'-{number}' * (number > 1)}.png" for number in count(1))
    write_image(folder / next(name for name in names if not (folder / name).exists()), draw_answer(answer))
