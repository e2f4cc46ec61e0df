"""Importing this module registers the engine's loop, hooks and optimizer parts."""

from mmdefect.engine import hooks, loop, optimizer

__all__ = ["hooks", "loop", "optimizer"]
