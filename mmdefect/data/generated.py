"""Pictures of brushed metal with scratches, pits and stains, for the demo and for tests."""

import tempfile
from collections.abc import Callable, Sequence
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

    def draw(number: int, random: np.random.Generator) -> tuple[np.ndarray, list[str]]:
        plate, labels = _plate((size, size), random), random.integers(len(CLASSES), size=number % 4)
        lines = _add(plate, [(label, _mark(CLASSES[label], size, random)) for label in labels], 10)
        return plate.clip(0, 255).astype(np.uint8), lines

    return _write(folder, CLASSES, count, seed, draw)


def generate_strips(
    folder: Path, count: int, *, size_hw: tuple[int, int] = (512, 4096), seed: int = 0
) -> Path:
    """Write 12-bit line-scan strips with hairlines of 3 px and pits of 7 px. Every fourth strip is good."""

    def draw(number: int, random: np.random.Generator) -> tuple[np.ndarray, list[str]]:
        strip, labels = 6 * _plate(size_hw, random) + 1000, random.integers(2, size=2 * (number % 4))
        lines = _add(strip, [(label, _fine_mark(CLASSES[label], size_hw, random)) for label in labels], 0)
        return strip.clip(0, 4095).astype(np.uint16), lines

    return _write(folder, CLASSES[:2], count, seed, draw)


def _write(
    folder: Path,
    classes: Sequence[str],
    count: int,
    seed: int,
    draw: Callable[[int, np.random.Generator], tuple[np.ndarray, list[str]]],
) -> Path:
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    (folder / "data.yaml").write_text(f"names: [{', '.join(classes)}]\n", encoding="utf-8")
    for number in range(count):
        picture, lines = draw(number, np.random.default_rng([seed, number]))
        (folder / "images" / f"part_{number:04}.png").write_bytes(cv2.imencode(".png", picture)[1].tobytes())
        (folder / "labels" / f"part_{number:04}.txt").write_text("".join(lines), encoding="utf-8")
    return folder


def _add(surface: np.ndarray, marks: Sequence[tuple[int, np.ndarray]], faintest: float) -> list[str]:
    """Add those marks to the surface whose boxes are clear of the others', and return their labels."""
    taken, lines = np.zeros(surface.shape, bool), []
    for label, mark in marks:
        left, top, width, height = cv2.boundingRect((np.abs(mark) > faintest).astype(np.uint8))
        if not taken[top : top + height, left : left + width].any():
            taken[top : top + height, left : left + width] = True
            surface += mark
            box = np.array([left + width / 2, top + height / 2, width, height]) / np.tile(
                surface.shape[::-1], 2
            )
            lines.append(f"{label} {' '.join(f'{value:.6f}' for value in box)}\n")
    return lines


def _noise(
    size_hw: tuple[int, int], sigma_xy: tuple[float, float], random: np.random.Generator
) -> np.ndarray:
    smooth = cv2.GaussianBlur(
        random.standard_normal(size_hw, np.float32), (0, 0), sigma_xy[0], None, sigma_xy[1]
    )
    return (smooth - smooth.mean()) / smooth.std()


def _plate(size_hw: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    grain = 5 * _noise(size_hw, (9, 0.5), random) + 2 * _noise(size_hw, (0.6, 0.6), random)
    clouds = min(20, min(size_hw) / 8)
    return random.uniform(120, 160) + grain + 4 * _noise(size_hw, (clouds, clouds), random)


def _fine_mark(kind: str, size_hw: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Return what a hairline, along the strip, across it or slanting, or a pit adds to a strip's levels."""
    shape = np.zeros(size_hw, np.uint8)
    centre = random.integers(8, np.array(size_hw[::-1]) - 8)
    if kind == "pit":
        return cv2.circle(shape, centre.tolist(), 3, 1, -1) * np.float32(-random.uniform(150, 400))
    angle = random.choice([0, np.pi / 2, random.uniform(0, np.pi)])
    half = (random.uniform(30, 300) * np.array([np.cos(angle), np.sin(angle)])).round().astype(int)
    cv2.line(shape, (centre - half).tolist(), (centre + half).tolist(), 1, 2)  # which comes out 3 px wide
    return shape * np.float32(random.uniform(100, 300))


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
    return (
        cv2.GaussianBlur(shape / 255, (0, 0), blur)
        * depth
        * (1 + 0.12 * _noise((size, size), (2, 2), random))
    )
