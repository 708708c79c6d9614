"""Which numbers of a result go into each picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from bootwise.inference.components import Contrast
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.interval import Tails
from bootwise.inference.labels import Labels
from bootwise.inference.methods import Methods
from bootwise.inference.studentized import pivots
from bootwise.messages import choose
from bootwise.plots.distributions import histogram
from bootwise.plots.intervals import by_level, forest

KINDS = ("histogram", "studentized", "methods", "forest")


def draw(
    evidence: Sequence[Evidence],
    methods: Methods,
    labels: Labels,
    ax: Axes | None,
    kind: str | None,
    tails: Tails,
    method: str,
) -> Axes:
    kind = choose("kind", kind or ("histogram" if len(evidence) == 1 else "forest"), KINDS)
    if kind == "forest":
        return forest(
            ax,
            labels.names,
            np.array([each.origin + each.estimate for each in evidence]),
            np.array([tails.ends(limits) for limits in methods.limits(method)]),
            null=0.0 if isinstance(evidence[0].component, Contrast) else None,
            title=f"{labels.title or 'estimates'} with {tails}s",
        )
    if len(evidence) > 1:
        raise ValueError(
            f"A {kind!r} plot shows one component. Choose it first: result[{labels.plain[0]!r}]."
        )
    (own,), (name,) = evidence, labels.names
    (limits,) = methods.limits("studentized" if kind == "studentized" else method)
    assert limits is not None
    estimate = own.origin + own.estimate
    if kind == "methods":
        return _methods(own, methods, ax, method, name)
    if kind == "studentized":
        t = Empirical(pivots(own))
        return histogram(
            ax,
            t.values,
            centre=0.0,
            spread=1.0,
            limits=t.quantile(1 - tails.alpha).tolist(),
            legends=(None, "standard normal", f"percentiles for the {tails}"),
            title=f"Bootstrap-t distribution of {name}",
            xlabel="t",
        )
    return histogram(
        ax,
        own.origin + own.distribution.values,
        centre=estimate,
        spread=own.standard_error,
        limits=tails.ends(limits),
        legends=("estimate", "normal approximation", f"{tails} ({limits.method})"),
        title=f"{own.distribution.size:,} bootstrap replicates",
        xlabel=name,
    )


def _methods(own: Evidence, methods: Methods, ax: Axes | None, method: str, name: str) -> Axes:
    """The method asked for, beside those that cost little more for this statistic."""
    shown = [method, "standard", "percentile", "bca"]
    if not (own.is_parametric or own.is_constant):
        shown += ["abc"] * own.traits.smooth + ["studentized"] * own.traits.studentize
    levels, ends = np.linspace(0.5, 0.99, 50), {}
    for each in shown:
        (limits,) = methods.limits(each)
        assert limits is not None
        ends[limits.method] = np.array([limits.at((1 - levels) / 2), limits.at((1 + levels) / 2)])
    return by_level(ax, levels, ends, own.origin + own.estimate, name)
