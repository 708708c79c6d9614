"""A result as a table of text, showing no more digits than are stable."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from bootwise.messages import paragraph, printable

_ROUNDING = 1e-14  # of the estimate: a spread below this comes from the arithmetic alone


@dataclass(frozen=True)
class Row:
    name: str
    estimate: float
    standard_error: float
    bias: float | None
    low: float
    high: float
    method: str
    n: int
    n_failed: int
    limit_noise: Sequence[float]  # Monte Carlo errors
    bias_noise: float
    pvalue: float | None = None

    def cells(self) -> list[str]:
        """The estimate goes to the second digit of its error; the rest as far as they hold."""
        size, width = abs(self.estimate), self.high - self.low
        spreads = [s for s in (self.standard_error, width / 4) if _ROUNDING * size < s < math.inf]
        exact = min(size / 1e3, max(10.0, size / 1e11)) if 0 < size < math.inf else 1.0
        place = math.floor(math.log10(spreads[0] if spreads else exact)) - 1
        # Rounding must not close the interval.
        is_open = bool(spreads) and 0 < width < math.inf
        coarsest = math.floor(math.log10(width / 2)) if is_open else place + 1
        low, high = (min(_stable_place(noise, place), coarsest) for noise in self.limit_noise)
        if max(low, high) <= 0:  # both with the same decimals
            low = high = max(low, high)
        return [
            printable(self.name),
            _rounded(self.estimate, place),
            _rounded(
                self.standard_error, min(_stable_place(self.bias_noise / 1.4, place), place + 1)
            ),
            "" if self.bias is None else _rounded(self.bias, _stable_place(self.bias_noise, place)),
            _rounded(self.low, low),
            _rounded(self.high, high),
            self.method,
            f"{self.n:,}",
            f"{self.n_failed:,}" if self.n_failed else "",
            "" if self.pvalue is None else f"{self.pvalue:.{2 + (self.pvalue > 0.99)}g}",
        ]


def _stable_place(noise: float, finest: int) -> int:
    """The decimal place of the last digit that another seed would move by 2 at most."""
    return max(finest, math.ceil(math.log10(noise / 2))) if 0 < noise < math.inf else finest


def _rounded(value: float, place: int) -> str:
    if not math.isfinite(value):
        return "-" if math.isnan(value) else str(value)
    value = round(value, -place) + 0.0
    if -9 <= place <= 9:
        return f"{value:,.{max(-place, 0)}f}"
    digits = math.floor(math.log10(abs(value))) - place if value else 0
    return f"{value:.{min(max(digits, 0), 16)}e}" if value else "0"


@dataclass(frozen=True)
class Report:
    MOST_ROWS: ClassVar[int] = 30  # that print shows

    heading: str
    titles: tuple[str, str, str]  # of the estimate, its error and the probability
    rows: Sequence[Row]
    notes: Sequence[str]

    def _grid(self) -> "Grid":
        """Without the columns that are empty."""
        *first, last = self.titles
        header = ["", *first, "bias", "low", "high", "method", "n", "failed", last]
        columns = zip(header, *(row.cells() for row in self.rows), strict=True)
        cells = list(zip(*(each for each in columns if any(each[1:])), strict=True))
        return Grid(self.heading, cells, (0, cells[0].index("method")), self.notes)

    def text(self) -> str:
        return self._grid().text()

    def html(self) -> str:
        return self._grid().html()


@dataclass(frozen=True)
class Grid:
    """Any table, for a terminal or a notebook. The first row of `cells` is its header."""

    heading: str
    cells: Sequence[Sequence[str]]
    text_columns: Sequence[int]  # aligned left
    notes: Sequence[str]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.cells, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if column in self.text_columns else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in self.cells
        ]
        notes = [paragraph(f"Note: {note}") for note in self.notes]
        return "\n".join([printable(self.heading), *lines, *notes])

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header, *rows = self.cells
        body = "".join(line("td", row) for row in rows)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        # The classes keep MathJax from reading dollar signs in labels as formulas.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self.heading)}</p>'
            f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{notes}</div>"
        )
