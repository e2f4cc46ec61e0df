"""Numbers and names as pages and messages write them."""


def percent(fraction: float | None) -> str:
    """Return ``12.3%``, or ``unknown`` for None. Only exactly none and exactly all are 0.0% and 100.0%."""
    if fraction is None:
        return "unknown"
    if 0 < fraction < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= fraction < 1 else f"{fraction:.1%}"


def counted(count: int, noun: str) -> str:
    """Return ``1 image`` or ``1,200 images``."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'x')) else 's'}"


def shortened(name: str, length: int = 24) -> str:
    """Return a name on one line, with its middle left out if it would crowd a figure or picture."""
    name = " ".join("".join(" " if character < " " else character for character in name).split())
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"
