"""One pass over a dataset's pixels, which serves both the audit and the grouping."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.fingerprint import content_digest
from mmdefect.data.images import ImageError, decode_image, read_content
from mmdefect.data.signatures import Signature, shrink_factor, sign
from mmdefect.progress import progress

_PIXELS_IN_FLIGHT = 2**28
_THREADS_PAY_FROM = 2**17  # pixels; below it, threads only queue for the interpreter


@dataclass(frozen=True)
class Scan:
    """What reading one image showed."""

    digest: str = ""
    bits: int | None = None  # 8 or 16, if decoded
    signature: Signature | None = None
    fault: str | None = None


def scan_images(dataset: Dataset, *, decode: bool = True) -> tuple[Dataset, dict[str, Scan]]:
    """Return the dataset with its digests, and each file's scan. Without ``decode``, files are only hashed."""
    if not dataset.samples:
        return dataset, {}
    sizes = [sample.size_hw for sample in dataset.samples]
    factor, pixels, resized = shrink_factor(sizes), np.prod(sizes, axis=1), len(set(sizes)) > 1

    def scan(sample: Sample) -> Scan:
        try:
            content = read_content(dataset.path(sample))
            if not decode:
                return Scan(content_digest(content))
            image = decode_image(content, sample.file)
        except ImageError as error:
            return Scan(fault=error.reason)
        return Scan(content_digest(content), image.itemsize * 8, sign(image, factor, resized=resized))

    threads = min(os.cpu_count() or 1, 8, _PIXELS_IN_FLIGHT // int(pixels.max()))
    pool = ThreadPoolExecutor(max(threads, 1))
    try:
        threaded = threads > 1 and pixels.mean() > _THREADS_PAY_FROM
        results = pool.map(scan, dataset.samples) if threaded else map(scan, dataset.samples)
        scans = list(progress(results, "Reading images", total=len(sizes)))
    finally:
        pool.shutdown(cancel_futures=True)
    samples = tuple(replace(s, digest=each.digest) for s, each in zip(dataset.samples, scans, strict=True))
    return replace(dataset, samples=samples), {s.file: each for s, each in zip(samples, scans, strict=True)}
