"""Columns as a table of text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from bootwise.inference.report import Grid
from bootwise.messages import printable


def table(heading: str, columns: Mapping[str, Sequence[Any]], notes: Sequence[str] = ()) -> str:
    """Text goes to the left and numbers to the right, each column with four digits or so."""
    cells = ([printable(title), *_cells(values)] for title, values in columns.items())
    left = [n for n, values in enumerate(columns.values()) if values and isinstance(values[0], str)]
    return Grid(heading, list(zip(*cells, strict=True)), left, notes).text()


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
