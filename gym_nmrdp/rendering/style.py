"""Okabe and Ito's colours, less the yellow, which colour-blind readers can tell apart."""

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


def colour_of(number: int) -> str:
    return COLOURS[number % len(COLOURS)]
