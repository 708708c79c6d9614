"""Intervals side by side: by component, and by method."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from bootwise.arrays import Floats
from bootwise.plots import canvas

_MOST_NAMES = 60


def forest(
    ax: Axes | None,
    names: Sequence[str],
    estimates: Floats,
    ends: Floats,
    *,
    null: float | None,
    title: str,
) -> Axes:
    """A row for each estimate, with ends[row] = (low, high). An arrow marks an open end."""
    ax = canvas.axes(ax, 1.3 + 0.25 * min(len(names), _MOST_NAMES))
    rows = np.arange(len(names))
    known = np.concatenate([estimates, ends[np.isfinite(ends)], [] if null is None else [null]])
    margin = 0.08 * (np.ptp(known) or abs(known[0]) or 1)
    drawn = ends.clip(known.min() - margin, known.max() + margin)
    if null is not None:
        ax.axvline(null, color="0.6", lw=1)
    ax.hlines(rows, drawn[:, 0], drawn[:, 1], color=canvas.CURVE, lw=2)
    for side, arrow in enumerate("<>"):
        is_open = np.isinf(ends[:, side])
        ax.plot(drawn[is_open, side], rows[is_open], arrow, color=canvas.CURVE)
    ax.plot(estimates, rows, "o", color=canvas.ESTIMATE, ms=5 if len(names) <= _MOST_NAMES else 1)
    every = -(-len(names) // _MOST_NAMES)
    ax.set_yticks(rows[::every], names[::every], **canvas.LITERAL)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="x", color="0.92")
    ax.set_axisbelow(True)
    ax.set_title(title, **canvas.LITERAL)
    return ax


def by_level(
    ax: Axes | None, levels: Floats, ends: Mapping[str, Floats], estimate: float, name: str
) -> Axes:
    """Each method's two limits, ends[method][side], against the confidence level."""
    ax = canvas.axes(ax)
    ax.axhline(estimate, color="0.6", lw=1)
    styles = zip(cycle(canvas.SERIES), cycle(("-", "--", "-.", ":")))
    for (method, (low, high)), (color, dashes) in zip(ends.items(), styles, strict=False):
        ax.plot(100 * levels, low, color=color, ls=dashes, label=method)
        ax.plot(100 * levels, high, color=color, ls=dashes)
    return canvas.finish(ax, "Confidence limits by method", "confidence level (%)", name)
