"""Colours. The first are Okabe and Ito's, less the yellow, which colour-blind readers can tell apart."""

import colorsys

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GOLDEN = 0.381966  # of a turn: each further hue falls in the widest gap


def colour_of(number: int) -> str:
    if number < len(COLOURS):
        return COLOURS[number]
    parts = colorsys.hls_to_rgb((0.75 + (number - len(COLOURS)) * GOLDEN) % 1, (0.3, 0.45, 0.62)[number % 3], 0.6)
    return "#" + "".join(f"{round(255 * part):02X}" for part in parts)
