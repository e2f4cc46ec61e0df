"""The colours of pages, figures and boxes."""

INK = "#1c2430"
MUTED = "#5b6675"
RULE = "#d9dee5"

# Starts with Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"),
    *("#7b4fc9", "#a6a600", "#8c564b", "#e7298a", "#17becf", "#6b7280"),
)


def class_colour(label: int) -> str:
    """Return the colour that a class has in every figure and picture."""
    return PALETTE[label % len(PALETTE)]


def ink_on(colour: str) -> str:
    """Return the colour of text that can be read on ``colour``, which is written ``#rrggbb``."""
    red, green, blue = bytes.fromhex(colour[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"
