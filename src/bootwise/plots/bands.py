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


def curves(
    ax: Axes | None,
    traces: list[Trace],
    *,
    title: str,
    xlabel: str,
    ylabel: str,
    null: float | None = None,
) -> Axes:
    ax = canvas.axes(ax, 4.5)
    if null is not None:
        ax.axhline(null, color="0.6", lw=1)
    reach = _reach(traces, null)
    if reach is not None:
        ax.set_ylim(reach)
    for number, (trace, color) in enumerate(zip(traces, cycle(canvas.SERIES[1:]))):
        order = np.argsort(trace.x)
        x, first = trace.x[order], number == 0  # the legend explains each kind of mark once
        ax.plot(x, trace.y[order], color=color, lw=2, zorder=4, label=trace.name)
        for (label, ends), alpha in zip(trace.bands.items(), (0.3, 0.13), strict=False):
            low, high = ends if reach is None else ends.clip(*reach)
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
    return canvas.finish(ax, title, xlabel, ylabel)


def _reach(traces: list[Trace], null: float | None) -> tuple[float, float] | None:
    """The range of y to show if a band is unbounded, which then fills it to the edge."""
    ends = [own.ravel() for trace in traces for own in trace.bands.values()]
    if not any(np.isinf(own).any() for own in ends):
        return None
    dots = [y for trace in traces for _, y in trace.dots.values()]
    values = np.concatenate([*ends, *dots, *(trace.y for trace in traces)])
    values = np.append(values[np.isfinite(values)], [] if null is None else null)
    margin = np.ptp(values) / 20 or 1.0
    return values.min() - margin, values.max() + margin
