"""From one image to its verdict."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mmdefect.data.fingerprint import content_digest
from mmdefect.data.images import ImageError, as_image, decode_image, read_content
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.geometry.detections import Detections
from mmdefect.geometry.seams import LEAST_JOINED_SCORE
from mmdefect.line.bundle import Bundle, open_bundle
from mmdefect.line.engines import CORES, open_engine
from mmdefect.line.frames import measure_frame, unfamiliar
from mmdefect.line.rules import Verdict
from mmdefect.parallel import map_ahead

Source = StrPath | bytes | np.ndarray

_USUAL_PIXEL_LIMIT = 2**27  # 134 megapixels: above any area camera, and a bound on one frame's memory
_NOTHING = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))


@dataclass(frozen=True)
class Inspection:
    """The answer for one image. It is ``error`` unless the image was read in full and judged."""

    file: str | None
    verdict: Verdict
    detections: Detections = _NOTHING  # those at or above their class's review threshold
    classes: tuple[str, ...] = ()
    error: str | None = None
    doubt: str | None = None  # why the frame cannot pass, whatever was found in it
    sha256: str | None = None  # of the file, if asked for
    pixels: np.ndarray | None = field(default=None, repr=False)  # uint8, if asked for

    def to_json(self) -> dict[str, Any]:
        """Return the object that ``--json`` prints and the server sends."""
        found = self.detections.to_json(self.classes)
        return dict(
            file=self.file, verdict=self.verdict, detections=found, error=self.error, doubt=self.doubt
        )


class Inspector:
    """A loaded bundle. Any number of threads may use it.

    Args:
        engine: ``auto``, ``openvino``, ``onnxruntime``, ``cuda`` or ``tensorrt``.
        hashes: Give each answer its file's ``sha256``.
    """

    def __init__(self, bundle: StrPath | Bundle, *, engine: str = "auto", hashes: bool = False) -> None:
        self.bundle = bundle if isinstance(bundle, Bundle) else open_bundle(bundle)
        self.engine, self._hashes = open_engine(self.bundle, engine), hashes
        manifest = self.bundle.manifest
        # Weaker boxes change no verdict, and suppressing them would take longer than the network.
        least = min(self.bundle.rules.review.min(), LEAST_JOINED_SCORE if manifest.preprocessing.scale else 1)
        self._suppression = replace(manifest.suppression, min_score=0.999 * float(least))
        largest = manifest.frame_limits["shorter side"][1] * (manifest.preprocessing.largest_side or 0)
        self._max_pixels = max(_USUAL_PIXEL_LIMIT, int(2 * largest))

    def inspect(self, image: Source, *, pixels: bool = False, crowded: bool = False) -> Inspection:
        """Judge a file, its bytes, or an array (H, W) or (H, W, C) of uint8 or uint16 in RGB order.

        Args:
            pixels: Keep the image with the answer, for drawing.
            crowded: Other threads are doing the same, so keep to one core.
        """
        file = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        digest = None
        try:
            if isinstance(image, np.ndarray):
                array = as_image(image)
            else:
                content = bytes(image) if file is None else read_content(Path(file))  # type: ignore[arg-type]
                digest = content_digest(content) if self._hashes else None
                array = decode_image(content, file, self._max_pixels)
            return self._judge(array, file, digest, pixels, crowded)
        except (InputError, MemoryError) as error:
            reason = error.reason if isinstance(error, ImageError) else str(error) or "not enough memory."
            return Inspection(file, "error", error=reason[0].upper() + reason[1:], sha256=digest)

    def inspect_each(self, images: Iterable[Source], *, pixels: bool = False) -> Iterator[Inspection]:
        """Yield the answers in order, judging an image on each core and reading only a few ahead."""
        judge = partial(self.inspect, pixels=pixels, crowded=True)
        with ThreadPoolExecutor(CORES) as pool:
            yield from map_ahead(pool, CORES, judge, images)

    def detect(self, image: np.ndarray, *, crowded: bool = False) -> Detections:
        """Return the detections in an image from ``read_image``, before the thresholds of each class."""
        resized, letterbox = self.bundle.manifest.preprocessing.apply(image)
        found = []
        for window in range(len(letterbox.windows)):
            boxes, scores = self.engine.run(letterbox.cut(resized, window), crowded=crowded)
            found.append(self._suppression.apply(boxes, scores, letterbox, window))
        return self._suppression.join(found, letterbox)

    def _judge(
        self, image: np.ndarray, file: str | None, digest: str | None, pixels: bool, crowded: bool
    ) -> Inspection:
        manifest = self.bundle.manifest
        found = self.detect(image, crowded=crowded)
        verdict, kept = self.bundle.rules.decide(found)
        doubt = unfamiliar(measure_frame(image, manifest.preprocessing), manifest.frame_limits)
        if verdict == "pass" and len(found) >= self._suppression.max_detections:
            doubt = doubt or "The frame has too many small detections to list, and they may hide a large one."
        if verdict == "pass" and doubt:
            verdict = "review"
        levels = manifest.preprocessing.intensity.apply(image) if pixels else None
        return Inspection(file, verdict, kept, manifest.classes, None, doubt, digest, levels)
