"""Finding, loading and completing configs."""
