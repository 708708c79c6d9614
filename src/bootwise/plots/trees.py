"""A tree from left to right, with numbers on its edges."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from bootwise.arrays import Floats
from bootwise.plots import canvas

_ROW_INCHES, _MOST_INCHES = 0.22, 60
_LONGEST_NAME = 40
_COLOURS = (canvas.CURVE, canvas.LIMIT, canvas.SERIES[3], canvas.SERIES[4])


def tree(
    ax: Axes | None,
    names: Sequence[str],
    children: Sequence[Sequence[int]],
    lengths: Floats,
    shares: Mapping[str, Floats],
    title: str,
    *,
    by_height: bool,
) -> Axes:
    """Nodes have children before parents: first one for each name, and last the top.

    lengths[node] is that of the edge above, and shares[measure][node] its label or NaN. With
    `by_height` all leaves are level, and the axis shows the height at which they merge.
    """
    ax = canvas.axes(ax, min(1.5 + _ROW_INCHES * len(names), _MOST_INCHES))
    to_scale = bool(np.isfinite(lengths[:-1]).all() and lengths[:-1].max() > 0)
    x, y = _positions(children, lengths if by_height else lengths.clip(0), to_scale)
    if by_height and to_scale:
        x = 2 * (x[0] - x)
    edges = [
        [(x[node], y[node]), (x[node], y[child]), (x[child], y[child])]
        for node, own in enumerate(children)
        for child in own
    ]
    ax.add_collection(LineCollection(edges, colors=canvas.ESTIMATE, linewidths=0.9))
    near, far = (x.max(), 0.0) if by_height and to_scale else (0.0, x.max())
    margin = 0.05 * len(shares)  # for the labels of the edges at the top
    ax.set_xlim(near - margin * (far - near), far + 0.01 * (far - near))
    ax.set_ylim(len(names) - 0.3, -0.7)
    points = 72 * ax.bbox.height / ax.figure.dpi / len(names)
    size = min(9, 0.8 * points)
    leaves = slice(len(names))
    ax.hlines(y[leaves], x[leaves], far, colors="0.8", linewidths=0.6, linestyles=":")
    short = [
        name[: _LONGEST_NAME - 1] + "…" if len(name) > _LONGEST_NAME else name for name in names
    ]
    ax.set_yticks(y[leaves], short, fontsize=size, **canvas.LITERAL)
    ax.tick_params(axis="y", length=0, labelleft=False, labelright=True)
    ax.spines["left"].set_visible(False)
    ax.spines["bottom"].set_visible(to_scale)
    if to_scale:
        ax.set_xlabel("height" if by_height else "branch length")
        low, high = sorted((near, ax.get_xlim()[1]))  # the margin for labels is not on the scale
        ax.set_xticks([tick for tick in ax.get_xticks() if low <= tick <= high])
    else:
        ax.set_xticks([])
    _label_edges(ax, x, y, shares, 0.8 * size)
    ax.set_title(title[:1].upper() + title[1:], pad=20, **canvas.LITERAL)
    return ax


def _positions(
    children: Sequence[Sequence[int]], lengths: Floats, to_scale: bool
) -> tuple[Floats, Floats]:
    n_leaves, levels = np.ones(len(children)), np.zeros(len(children))
    for node, own in enumerate(children):
        if own:
            n_leaves[node], levels[node] = n_leaves[own].sum(), levels[own].max() + 1
    x, y = np.zeros(len(children)), np.zeros(len(children))
    for node, own in reversed(list(enumerate(children))):  # y is the row of the first leaf
        x[own] = x[node] + lengths[own]
        y[own] = y[node] + n_leaves[own].cumsum() - n_leaves[own]
    for node, own in enumerate(children):
        if own:
            y[node] = (y[own[0]] + y[own[-1]]) / 2
    return x if to_scale else levels[-1] - levels, y


def _label_edges(ax: Axes, x: Floats, y: Floats, shares: Mapping[str, Floats], size: float) -> None:
    """Side by side above each edge: stacked, they would meet those of the next node."""
    halo = {"boxstyle": "square,pad=0.05", "color": "white", "alpha": 0.75, "linewidth": 0}
    for number, (values, colour) in enumerate(zip(shares.values(), _COLOURS, strict=False)):
        left = len(shares) - 1 - number
        for node in np.flatnonzero(~np.isnan(values)):
            ax.annotate(
                f"{100 * values[node]:.0f}",
                (x[node], y[node]),
                (-1.5 - 2.4 * size * left, 1),
                textcoords="offset points",
                ha="right",
                va="bottom",
                color=colour,
                fontsize=size,
                bbox=halo,
                in_layout=False,
            )
    ax.legend(
        [Line2D([], [], linestyle="") for _ in shares],
        [f"{name} (%)" for name in shares],
        labelcolor=_COLOURS[: len(shares)],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=len(shares),
        handlelength=0,
        borderaxespad=0,
        frameon=False,
        fontsize=9,
    )
