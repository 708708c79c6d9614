"""Predictive distributions, and how well they are calibrated."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bootwise.arrays import Floats
from bootwise.plots import canvas

_MOST_ROWS = 500


def densities(
    ax: Axes | None,
    grid: Floats,
    heights: Floats,
    limits: tuple[Floats, Floats],
    level: float,
    *,
    discrete: bool,
    title: str,
    response: str,
) -> Axes:
    """heights[point, row], each shaded between its limits."""
    ax = canvas.axes(ax)
    if discrete:  # each count is a step of its own
        edges = np.append(grid - 0.5, grid[-1] + 0.5)
        grid, heights = np.repeat(edges, 2)[1:-1], np.repeat(heights, 2, axis=0)
        limits = limits[0] - 0.5, limits[1] + 0.5
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    for row, (own, low, high) in enumerate(zip(heights.T, *limits, strict=True)):
        colour = canvas.SERIES[(row + 1) % len(canvas.SERIES)]
        label = (
            f"row {row + 1}"
            if heights.shape[1] > 1
            else f"{low + discrete / 2:.4g} to {high - discrete / 2:.4g}"
        )
        ax.plot(grid, own, color=colour)
        inside = ((grid >= low) & (grid <= high)).tolist()
        ax.fill_between(grid, own, where=inside, color=colour, alpha=0.25, lw=0, label=label)
    ax.set_ylim(bottom=0)
    title = f"{title}, {100 * level:g}% shaded"
    return canvas.finish(ax, title, response, "probability" if discrete else "density")


def _in_order(key: Floats) -> np.ndarray:
    """Rows sorted by a key, thinned evenly if they are too many to see."""
    ranks = np.linspace(0, len(key) - 1, min(len(key), _MOST_ROWS)).astype(np.int64)
    return np.argsort(key, kind="stable")[ranks]


def ranges(
    ax: Axes | None,
    median: Floats,
    low: Floats,
    high: Floats,
    level: float,
    *,
    title: str,
    response: str,
) -> Axes:
    ax, rows = canvas.axes(ax), _in_order(median)
    place, label = np.linspace(1, len(median), len(rows)), f"{100 * level:g}% interval"
    ax.vlines(place, low[rows], high[rows], color=canvas.BARS, lw=2, label=label)
    ax.plot(place, median[rows], ".", color=canvas.ESTIMATE, ms=4, label="median")
    return canvas.finish(ax, title, "rows, in order of their median", response)


def class_shares(
    ax: Axes | None, shares: Floats, classes: Sequence[str], *, title: str, response: str
) -> Axes:
    """shares[row, class], stacked."""
    ax, rows = canvas.axes(ax), _in_order(-shares[:, 0])
    edges, tops = np.linspace(0.5, len(shares) + 0.5, len(rows) + 1), shares[rows].cumsum(axis=1)
    colours = (canvas.BARS, *canvas.SERIES[1:])
    for k, name in enumerate(classes):
        label = f"{response} = {name}".lstrip("_")  # Matplotlib hides a label that starts so
        bottom, colour = tops[:, k] - shares[rows, k], colours[k % len(colours)]
        ax.stairs(tops[:, k], edges, baseline=bottom, fill=True, color=colour, label=label)
    ax.set(xlim=edges[[0, -1]], ylim=(0, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return canvas.finish(ax, title, "rows, in order of their probabilities", "probability")


def calibration(
    ax: Axes | None, levels: Floats, curves: Mapping[str, Floats], n_units: int
) -> Axes:
    """Observed less nominal shares, which show more than two nearly equal diagonals would."""
    ax = canvas.axes(ax)
    chance = 1.96 * np.sqrt(levels * (1 - levels) / n_units)
    ax.fill_between(levels, -chance, chance, color="0.92", label="chance (95%, pointwise)")
    ax.axhline(0, color="0.6", lw=0.8)
    for colour, (name, curve) in zip(canvas.SERIES, curves.items(), strict=False):
        ax.plot(levels, curve - levels, color=colour, lw=1.3, label=name)
    ylabel = "share of rows below it, less the level"
    return canvas.finish(
        ax, "Calibration on held-out rows", "level of the predicted quantile", ylabel
    )
