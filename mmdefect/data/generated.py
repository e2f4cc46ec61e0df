"""Pictures of brushed metal plates with scratches, pits and stains, for the demo and for tests."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

CLASSES = ("scratch", "pit", "stain")


def demo_dataset() -> Path:
    """Return the dataset named ``demo``, which is generated in the user's cache folder on first use."""
    cache = user_cache_path("mmdefect", ensure_exists=True)
    folder = cache / "demo-1"
    with FileLock(cache / "demo.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache) as partial:
                generate_parts(Path(partial) / "parts", 600).rename(folder)
    return folder


def generate_parts(folder: Path, count: int, *, size: int = 160, seed: int = 0) -> Path:
    """Write ``count`` square grey pictures with YOLO labels into ``folder``. Every fourth part is good."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "data.yaml").write_text(f"names: [{', '.join(CLASSES)}]\n", encoding="utf-8")
    for number in range(count):
        random = np.random.default_rng([seed, number])
        plate, taken, lines = _plate(size, random), np.zeros((size, size), bool), []
        for label in random.integers(len(CLASSES), size=number % 4):
            mark = _mark(CLASSES[label], size, random)
            left, top, width, height = cv2.boundingRect((np.abs(mark) > 10).astype(np.uint8))
            if not taken[top : top + height, left : left + width].any():
                taken[top : top + height, left : left + width] = True
                plate += mark
                box = np.array([left + width / 2, top + height / 2, width, height]) / size
                lines.append(f"{label} {' '.join(f'{value:.6f}' for value in box)}\n")
        picture = cv2.imencode(".png", plate.clip(0, 255).astype(np.uint8))[1]
        (folder / "images" / f"part_{number:04}.png").write_bytes(picture.tobytes())
        (folder / "labels" / f"part_{number:04}.txt").write_text("".join(lines), encoding="utf-8")
    return folder


def _noise(size: int, sigma_xy: tuple[float, float], random: np.random.Generator) -> np.ndarray:
    smooth = cv2.GaussianBlur(
        random.standard_normal((size, size), np.float32), (0, 0), sigma_xy[0], None, sigma_xy[1]
    )
    return (smooth - smooth.mean()) / smooth.std()


def _plate(size: int, random: np.random.Generator) -> np.ndarray:
    grain = 5 * _noise(size, (9, 0.5), random) + 2 * _noise(size, (0.6, 0.6), random)
    return random.uniform(120, 160) + grain + 4 * _noise(size, (size / 8, size / 8), random)


def _mark(kind: str, size: int, random: np.random.Generator) -> np.ndarray:
    """Return what a defect adds to the plate's levels."""
    shape = np.zeros((size, size), np.uint8)
    centre, angle = random.uniform(0.15, 0.85, 2) * size, random.uniform(0, np.pi)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    if kind == "scratch":
        steps = np.linspace(-1, 1, 9)[:, None]
        curve = centre + random.uniform(14, 36) * (
            steps * along + random.uniform(-0.2, 0.2) * steps**2 * across
        )
        cv2.polylines(shape, [curve.round().astype(np.int32)], False, 255, 2, cv2.LINE_AA)
        depth, blur = random.uniform(45, 85), 0.6
    else:
        radii, depth, blur = (
            ((4, 7), -random.uniform(65, 100), 0.8)
            if kind == "pit"
            else ((9, 20), -random.uniform(30, 50), 2)
        )
        cv2.ellipse(
            shape, (centre.tolist(), (2 * random.uniform(*radii, 2)).tolist(), np.degrees(angle)), 255, -1
        )
    return cv2.GaussianBlur(shape / 255, (0, 0), blur) * depth * (1 + 0.12 * _noise(size, (2, 2), random))
