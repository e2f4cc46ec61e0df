"""Images decoded and resized once, and held within a memory budget."""

import tempfile
import threading
from pathlib import Path

import numpy as np
import torch
from torch import Tensor


class ImageStore:
    """A list of uint8 images (C, H, W): on the device while the budget lasts, then in a temporary file."""

    def __init__(self, device: torch.device, budget_bytes: float, folder: Path) -> None:
        self._device, self._room = device, budget_bytes
        if device.type == "cuda":  # a small card needs its memory for the network
            self._room = min(budget_bytes, torch.cuda.mem_get_info(device)[0] / 10)
        self._entries: list[Tensor | tuple[int, tuple[int, ...]]] = []
        # Not in the system's temporary folder, which is often memory. The file goes with the process.
        self._overflow = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._lock = threading.Lock()

    def append(self, image: np.ndarray) -> int:
        """Keep an image (H, W, C) and return its position."""
        planes = np.ascontiguousarray(image.transpose(2, 0, 1))
        if planes.nbytes <= self._room:
            self._room -= planes.nbytes
            self._entries.append(torch.from_numpy(planes).to(self._device, non_blocking=True))
        else:
            self._entries.append((self._overflow.seek(0, 2), planes.shape))
            self._overflow.write(planes.data)
        return len(self._entries) - 1

    def __getitem__(self, position: int) -> Tensor:
        entry = self._entries[position]
        if isinstance(entry, Tensor):
            return entry
        planes = np.empty(entry[1], np.uint8)
        with self._lock:
            self._overflow.seek(entry[0])
            self._overflow.readinto(planes.data)
        return torch.from_numpy(planes)

    def close(self) -> None:
        """Free the memory and the file."""
        self._entries.clear()
        self._overflow.close()
