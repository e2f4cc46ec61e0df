"""Reading, auditing and splitting datasets. Nothing here imports torch."""
