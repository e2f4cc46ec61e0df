"""Hashes that say whether two runs saw the same data."""

import hashlib
import json

from mmdefect.data.dataset import Dataset


def content_digest(content: bytes) -> str:
    """Return the ``Sample.digest`` of an image file with these bytes."""
    return hashlib.sha256(content).hexdigest()


def fingerprint(dataset: Dataset) -> str:
    """Return a hash of the classes and of each used image's name, bytes, labels and split."""
    whole = hashlib.sha256(json.dumps(dataset.classes).encode())
    used = [sample for sample in dataset.samples if sample.labelled]
    for sample in sorted(used, key=lambda sample: sample.file):
        digest = sample.digest or content_digest(dataset.path(sample).read_bytes())
        labels = [sample.boxes.round(3).tolist(), sample.labels.tolist(), sample.ignored.tolist()]
        whole.update(json.dumps([sample.file, digest, sample.split, labels]).encode())
    return whole.hexdigest()
