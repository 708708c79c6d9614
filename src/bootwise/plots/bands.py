"""Curves over a grid, with bands and data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from bootwise.arrays import Floats
from bootwise.plots import canvas

_MOST_DOTS = 5000


@dataclass(frozen=True)
class Trace:
    """One curve, with what is drawn around it."""

    name: str
    x: Floats
    y: Floats
    bands: Mapping[str, Floats] = field(default_factory=dict)  # (2, points), narrowest first
    faint: Mapping[str, Floats] = field(default_factory=dict)  # (points, curves)
    dots: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)


def curves(ax: Axes | None, traces: list[Trace], *, title: str, xlabel: str, ylabel: str) -> Axes:
    ax = canvas.axes(ax, 4.5)
    for number, (trace, color) in enumerate(zip(traces, cycle(canvas.SERIES[1:]))):
        order = np.argsort(trace.x)
        x, first = trace.x[order], number == 0  # the legend explains each kind of mark once
        ax.plot(x, trace.y[order], color=color, lw=2, zorder=4, label=trace.name)
        for (label, (low, high)), alpha in zip(trace.bands.items(), (0.3, 0.13), strict=False):
            shade = {"color": color, "alpha": alpha, "lw": 0, "label": label if first else None}
            ax.fill_between(x, low[order], high[order], **shade)  # type: ignore[arg-type]
        for label, values in trace.faint.items():
            lines = ax.plot(x, values[order], color=color, alpha=0.3, lw=0.7)
            lines[0].set_label(label if first else None)
        for label, (dot_x, dot_y) in trace.dots.items():
            shown = slice(None, None, -(-len(dot_x) // _MOST_DOTS))
            label += f" (1 in {shown.step})" * (shown.step > 1)
            ink = color if len(traces) > 1 else "0.35"
            ax.plot(
                dot_x[shown], dot_y[shown], ".", color=ink, ms=4, label=label if first else None
            )
    ax.set_title(title, **canvas.LITERAL)
    ax.set_xlabel(xlabel, **canvas.LITERAL)
    ax.set_ylabel(ylabel, **canvas.LITERAL)
    canvas.legend(ax)
    return ax
