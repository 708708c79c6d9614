"""Which numbers of a curve's result go into each picture."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from bootwise.arrays import Floats
from bootwise.inference.bagging import bagged_errors, can_bag
from bootwise.inference.evidence import Evidence
from bootwise.inference.interval import Tails
from bootwise.inference.labels import Labels
from bootwise.inference.methods import Methods
from bootwise.plots.bands import Trace, curves
from bootwise.stats.base import Curve

CURVE_KINDS = ("curve", "replicates", "error", "bagged")
_SHOWN_REPLICATES = 25


@dataclass(frozen=True)
class Member:
    """One curve among the components."""

    name: str
    positions: list[int]
    x: Floats
    curve: Curve
    is_contrast: bool


def curve_layout(labels: Labels, marks: Sequence[Curve | None]) -> list[Member] | None:
    """The components curve by curve, or None unless all are points of curves."""
    if labels.levels[-1:] != ("output",) or "output" in labels.contrasts:
        return None
    members: dict[tuple[Hashable, ...], list[int]] = {}
    for position, key in enumerate(labels.keys):
        members.setdefault(key[:-1], []).append(position)
    layout = []
    for positions in members.values():
        if (curve := marks[positions[0]]) is None or len(positions) < 2:
            return None
        x = np.array([labels.keys[position][-1] for position in positions], dtype=np.float64)
        name = labels.names[positions[0]].rpartition(", ")[0]
        layout.append(Member(name, positions, x, curve, bool(labels.contrasts)))
    return layout


def draw_traces(
    ax: Axes | None,
    layout: Sequence[Member],
    title: str,
    values: Floats,
    name: str,
    *,
    bands: Mapping[str, Floats] | None = None,
    faint: Mapping[str, Floats] | None = None,
    dots: Mapping[str, Floats] | None = None,
    ylabel: str | None = None,
) -> Axes:
    """Arrays run over all components. By default the dots are the data."""
    traces = []
    for member in layout:
        own, curve = member.positions, member.curve
        marks = {label: (member.x, each[own]) for label, each in (dots or {}).items()}
        if dots is None and curve.x is not None and curve.y is not None:
            marks = {"data": (curve.x, curve.y)}
        own_bands = {label: ends[:, own] for label, ends in (bands or {}).items()}
        own_faint = {label: each[own] for label, each in (faint or {}).items()}
        traces.append(
            Trace(member.name or name, member.x, values[own], own_bands, own_faint, marks)
        )
    xlabel, fitted = layout[0].curve.names
    null = 0.0 if layout[0].is_contrast else None
    ylabel = ylabel or (fitted if null is None else f"contrast in {fitted}")
    return curves(ax, traces, title=title, xlabel=xlabel, ylabel=ylabel, null=null)


def draw_curves(
    evidence: Sequence[Evidence],
    methods: Methods,
    labels: Labels,
    ax: Axes | None,
    kind: str,
    tails: Tails,
    method: str,
) -> Axes:
    layout = curve_layout(labels, [each.traits.curve for each in evidence])
    if layout is None:
        raise ValueError(
            f"A {kind!r} plot needs whole curves from bw.curves: two or more points along one x."
        )
    fit, title = np.array([each.origin + each.estimate for each in evidence]), labels.title
    if kind == "replicates":
        first = np.array([each.origin + each.replicates[:_SHOWN_REPLICATES] for each in evidence])
        faint = {f"first {first.shape[1]} replicates": first}
        return draw_traces(ax, layout, title, fit, "fit", faint=faint, dots={})
    if kind == "bagged":
        bagged = fit + [each.bias for each in evidence]
        return draw_traces(ax, layout, title, bagged, "bagged fit", dots={"original fit": fit})
    if kind == "error":
        errors = np.array([each.standard_error for each in evidence])
        dots = {"of the bagged fit": bagged_errors(evidence)} if can_bag(evidence[0]) else {}
        ax = draw_traces(
            ax, layout, title, errors, "of the fit", dots=dots, ylabel="standard error"
        )
        ax.set_ylim(bottom=0)
        return ax
    limits, pointwise = methods.limits(method), replace(tails, common_tail=None)
    kinds = {"pointwise": pointwise, "simultaneous": methods.simultaneous(pointwise, method)}
    bands = {
        f"{100 * tails.level:.10g}% {name} band": np.transpose(list(map(own.ends, limits)))
        for name, own in kinds.items()
    }
    return draw_traces(ax, layout, title, fit, "fit", bands=bands)
