"""Columns as a table of text."""

import math
from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

from bootwise.messages import printable


def table(heading: str, columns: Mapping[str, Sequence[Any]], notes: Iterable[str] = ()) -> str:
    """Text goes to the left and numbers to the right, each column with four digits or so."""
    shown = []
    for title, values in columns.items():
        cells = [printable(title), *_cells(values)]
        justify = str.ljust if values and isinstance(values[0], str) else str.rjust
        width = max(map(len, cells))
        shown.append([justify(cell, width) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*shown, strict=True)]
    return "\n".join([printable(heading), *lines, *(paragraph(f"Note: {own}") for own in notes)])


def paragraph(text: str) -> str:
    return fill(printable(text), 88, subsequent_indent="  ")


def _cells(values: Sequence[Any]) -> list[str]:
    numbers = [own for own in values if isinstance(own, float) and math.isfinite(own)]
    largest, spread = max(map(abs, numbers), default=0) or 1.0, 0.0
    if numbers:
        spread = max(numbers) - min(numbers)
    places = max(0, 3 - math.floor(math.log10(largest)))
    if spread > 1e-9 * largest:  # values far from 0 must still differ
        places = max(places, 1 - math.floor(math.log10(spread)))

    def cell(value: Any) -> str:
        if not isinstance(value, float):
            return printable(str(value))
        if math.isnan(value):
            return "-"
        return f"{value:.{places}f}" if places < 12 and largest < 1e15 else f"{value:.4g}"

    return list(map(cell, values))
