"""Verdicts on the line, from an exported bundle. Nothing here imports torch or OpenMMLab."""
