"""Importing this module registers the engine's loop, hooks and optimizer parts."""

from mmdefect.engine import hooks, loop, muon, optimizer

__all__ = ["hooks", "loop", "muon", "optimizer"]
