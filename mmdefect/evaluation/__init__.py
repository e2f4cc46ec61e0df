"""Scoring detections and reporting on them. Nothing here imports torch."""
