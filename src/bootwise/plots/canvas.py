"""Axes to draw on, and the look that all pictures share."""

from typing import Any

from matplotlib.axes import Axes

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BARS, LIMIT, CURVE, ESTIMATE = "#b8cfe0", "#d55e00", "#0072b2", "#222222"
SERIES = ("#222222", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")

# For every text that holds a user's label: dollar signs there are not formulas.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, height: float = 4.0) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(7, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _legend(ax: Axes) -> None:
    """Below the axes, where it covers nothing, if the figure's layout will make room there."""
    if ax.figure.figure.get_layout_engine() is None:
        box = ax.legend(loc="best", fontsize=8)
    else:
        box = ax.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False, fontsize=9
        )
    for text in box.get_texts():
        text.set(**LITERAL)


def finish(ax: Axes, title: str, xlabel: str, ylabel: str) -> Axes:
    ax.set_title(title, **LITERAL)
    ax.set_xlabel(xlabel, **LITERAL)
    ax.set_ylabel(ylabel, **LITERAL)
    _legend(ax)
    return ax
