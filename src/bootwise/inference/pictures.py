"""Which numbers of a result go into each picture."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes

from bootwise.inference.components import Contrast
from bootwise.inference.curve_pictures import CURVE_KINDS, curve_layout, draw_curves, draw_traces
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.interval import ConfidenceInterval, Tails
from bootwise.inference.labels import Labels
from bootwise.inference.marginals import Drawn, Marginal
from bootwise.inference.methods import Methods
from bootwise.inference.studentized import pivots
from bootwise.messages import choose
from bootwise.plots.distributions import histogram, updating
from bootwise.plots.intervals import by_level, forest
from bootwise.stats.base import Curve

KINDS = ("histogram", "studentized", "methods", "forest", *CURVE_KINDS)


def draw(
    evidence: Sequence[Evidence],
    methods: Methods,
    labels: Labels,
    ax: Axes | None,
    kind: str | None,
    tails: Tails,
    method: str,
) -> Axes:
    is_curve = curve_layout(labels, [each.traits.curve for each in evidence]) is not None
    usual = "histogram" if len(evidence) == 1 else "curve" if is_curve else "forest"
    kind = choose("kind", kind or usual, KINDS)
    if kind in CURVE_KINDS:
        return draw_curves(evidence, methods, labels, ax, kind, tails, method)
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
    for each in dict.fromkeys(each.lower() for each in shown):
        with suppress(ValueError):  # a method that these data do not allow is left out
            (limits,) = methods.limits(each)
            assert limits is not None
            label = f"auto ({limits.method})" if each == "auto" else limits.method
            ends[label] = np.array([limits.at((1 - levels) / 2), limits.at((1 + levels) / 2)])
    return by_level(ax, levels, ends, own.origin + own.estimate, name)


def draw_posterior(
    marginals: Sequence[Marginal],
    labels: Labels,
    curves: Sequence[Curve | None],
    interval: ConfidenceInterval,
    ax: Axes | None,
) -> Axes:
    means, ends = np.array([each.moments[0] for each in marginals]), np.reshape(interval, (2, -1))
    legend = str(Tails.of_interval(interval)).replace("interval", "credible interval")
    if len(marginals) > 1:
        if (layout := curve_layout(labels, curves)) is None:
            null = 0.0 if labels.contrasts else None
            title = f"posterior means with {legend}s"
            return forest(ax, labels.names, means, ends.T, null=null, title=title)
        bands = {legend.replace("interval", "band"): ends}
        return draw_traces(ax, layout, labels.title, means, "posterior mean", bands=bands)
    (own,), (name,), limits = marginals, labels.names, ends.ravel().tolist()
    if isinstance(own, Drawn):
        return histogram(
            ax,
            own.distribution.values,
            centre=own.moments[0],
            spread=own.moments[1],
            limits=limits,
            legends=("posterior mean", "normal approximation", legend),
            title=f"{own.distribution.size:,} draws from the posterior",
            xlabel=name,
        )
    marks = np.append(
        own.likelihood.at(np.array([-3.3, 3.3])), own.icdf(np.array([5e-4, 1 - 5e-4]))
    )
    edges = np.linspace(marks.min() - np.ptp(marks) / 10, marks.max() + np.ptp(marks) / 20, 600)
    theta, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    prior, likelihood = own.prior.log_density(theta), own.likelihood.log_likelihood(theta)
    prior, likelihood = np.exp(prior - prior.max()), np.exp(likelihood)
    densities = {
        "prior": prior / (prior.sum() * step),
        "likelihood": likelihood / (likelihood.sum() * step),
        "posterior": np.diff(own.cdf(edges)) / step,
    }
    return updating(ax, theta, densities, limits, legend=legend, xlabel=name)
