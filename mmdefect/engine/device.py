"""Choosing a device and a precision, and using all of a CPU's cores."""

import ctypes
import mmap
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import psutil
import torch

from mmdefect.errors import InputError
from mmdefect.parallel import map_ahead

Item = TypeVar("Item")
Result = TypeVar("Result")

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Compute:
    """Where a network runs, and the type of its convolutions. Losses and boxes stay in float32."""

    device: torch.device
    dtype: torch.dtype

    def autocast(self) -> torch.autocast:
        """Return the context in which to call the network. It holds for the calling thread only."""
        if self.dtype == torch.float32:
            return torch.autocast(self.device.type, enabled=False)
        return torch.autocast(self.device.type, self.dtype)

    def __str__(self) -> str:
        return f"{self.device} in {str(self.dtype).removeprefix('torch.')}"


def choose_compute(device: str | None = None, precision: str = "auto") -> Compute:
    """Return the device asked for, or else a GPU if there is one, with the fastest precision that it has."""
    kind, _, index = (device or ("cuda" if torch.cuda.is_available() else "cpu")).partition(":")
    if kind == "cpu" and not index:
        chosen = torch.device("cpu")
        # Emulated bfloat16 is slower than float32, so ask for the instructions themselves.
        fastest = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    elif kind == "cuda" and (index or "0").isdecimal() and int(index or 0) < torch.cuda.device_count():
        chosen = torch.device("cuda", int(index) if index else torch.cuda.current_device())
        fastest = torch.bfloat16 if torch.cuda.get_device_capability(chosen)[0] >= 8 else torch.float16
    else:
        present = ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
        raise InputError(f"There is no device {device!r}. This machine has: {', '.join(present)}.")
    if precision != "auto" and precision not in PRECISIONS:
        raise InputError(f"Unknown precision {precision!r}. Choose auto, {', '.join(PRECISIONS)}.")
    return Compute(chosen, PRECISIONS.get(precision, fastest))


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning each freed feature map to the kernel, only to fault it in at the next step.

    The heap is also put on huge pages, which a step's hundreds of megabytes cross far faster.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    trim_threshold, mmap_max, arena_max = -1, -4, -8  # from malloc.h
    for option, value in ((trim_threshold, -1), (mmap_max, 0), (arena_max, 1)):
        libc.mallopt(option, value)
    if torch.cuda.is_available():  # whose driver wants low addresses that so long a heap could cover
        return
    # Addresses only: a page costs memory once it is used.
    length = ctypes.c_size_t(psutil.virtual_memory().total // 2)
    libc.malloc.restype = ctypes.c_void_p
    if start := libc.malloc(length):
        libc.madvise(ctypes.c_void_p(start + -start % mmap.PAGESIZE), length, mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(start))


class Lanes:
    """Threads that share the cores, each running whole batches.

    A small network's layers are too short to split well between cores: two batches side by side on a
    core each finish sooner than one after the other on both. A GPU gets one lane, the calling thread.
    """

    def __init__(self, compute: Compute, most: int) -> None:
        """Start as many lanes as divide ``most`` and have a core."""
        cores = torch.get_num_threads() if compute.device.type == "cpu" else 1
        self.count = max(count for count in range(1, min(most, cores) + 1) if most % count == 0)
        self._cores = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self.count, "lane", self._take_share)

    def _take_share(self) -> None:
        torch.get_num_threads()  # a thread adopts the process's setting on its first call, so make that now
        torch.set_num_threads(self._cores // self.count)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield the results in order, reading only a few items ahead."""
        if self.count == 1:
            yield from map(function, items)
        else:
            yield from map_ahead(self._pool, self.count, function, items)

    def run(self, function: Callable[[], Result]) -> Result:
        """Call a function on one lane's cores.

        Many small operations gain little from all cores, and whenever another program has one of them,
        the others spin at the end of each operation.
        """
        return function() if self.count == 1 else self._pool.submit(function).result()

    def close(self) -> None:
        """End the threads."""
        self._pool.shutdown(cancel_futures=True)
        if self.count > 1:
            torch.set_num_threads(self._cores)  # what threads started later will adopt
