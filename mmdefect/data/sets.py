"""Disjoint sets. SciPy has them too, but importing it would add a fifth to the time of ``check``."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class DisjointSets(Generic[T]):
    """Items that start apart and are joined pair by pair."""

    def __init__(self, items: Iterable[T]) -> None:
        self._members = {item: [item] for item in items}

    def __getitem__(self, item: T) -> T:
        """Return the member that stands for the item's set."""
        return self._members[item][0]

    def size(self, item: T) -> int:
        """Return the size of the item's set."""
        return len(self._members[item])

    def join(self, first: T, second: T) -> None:
        """Make two items' sets one."""
        smaller, larger = sorted((self._members[first], self._members[second]), key=len)
        if smaller is not larger:
            larger += smaller
            self._members.update(dict.fromkeys(smaller, larger))
