"""The settings of the coverage study: a law, a statistic, and its true value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

import bootwise as bw


@dataclass(frozen=True)
class Case:
    """One simulated data set, as bootwise takes it and as SciPy does."""

    data: Any
    statistic: Any
    scipy_data: tuple
    scipy_statistic: Callable
    options: dict = field(default_factory=dict)
    contrast: dict | None = None
    scipy_paired: bool = False


@dataclass(frozen=True)
class Setting:
    name: str
    group: str
    sizes: tuple
    truth: float
    draw: Callable[[np.random.Generator, Any], Case]


def normal(rng, n):
    return rng.normal(size=n)


def exponential(rng, n):
    return rng.exponential(size=n)


def lognormal(rng, n):
    return rng.lognormal(size=n)


def revenue(rng, n):
    """Four in five buy nothing."""
    return rng.lognormal(size=n) * (rng.random(n) < 0.2)


def bernoulli(p):
    return lambda rng, n: 1.0 * (rng.random(n) < p)


def binormal(rng, n):
    x = rng.normal(size=n)
    return x, 0.7 * x + np.sqrt(1 - 0.7**2) * rng.normal(size=n)


def skewed_pair(rng, n):
    shared = rng.exponential(size=n)
    return shared + rng.exponential(size=n), shared + rng.exponential(size=n)


def gamma_pair(rng, n):
    y = rng.gamma(4, size=n)
    return y * rng.gamma(4, 0.5, size=n), y


def correlation(x, y, axis=-1):
    x, y = x - x.mean(axis, keepdims=True), y - y.mean(axis, keepdims=True)
    return (x * y).sum(axis) / np.sqrt((x * x).sum(axis) * (y * y).sum(axis))


PLAIN = {
    "mean": np.mean,
    "median": np.median,
    "var": lambda x, axis: np.var(x, axis=axis, ddof=1),
    "std": lambda x, axis: np.std(x, axis=axis, ddof=1),
    "p90": lambda x, axis: np.quantile(x, 0.9, axis=axis),
    "trimmed": lambda x, axis: stats.trim_mean(x, 0.2, axis=axis),
    "corr": correlation,
    "spearman": lambda x, y, axis: correlation(*(stats.rankdata(v, axis=axis) for v in (x, y))),
    "ratio": lambda x, y, axis: x.mean(axis) / y.mean(axis),
}
OURS = {"p90": bw.stats.quantile(0.9), "trimmed": bw.stats.trimmed_mean(0.2)}


def single(name, law, *, opaque=False):
    def draw(rng, n):
        data, plain = law(rng, n), PLAIN[name]
        samples = data if isinstance(data, tuple) else (data,)
        ours = (lambda *args, axis: plain(*args, axis=axis)) if opaque else OURS.get(name, name)
        return Case(samples, ours, samples, plain, {"paired": True}, scipy_paired=len(samples) > 1)

    return draw


def compared(name, law, *, relative=False, paired=False):
    """`law` gives the baseline sample and the other."""

    def plain(a, b, axis):
        a, b = PLAIN[name](a, axis=axis), PLAIN[name](b, axis=axis)
        return b / a - 1 if relative else b - a

    def draw(rng, sizes):
        data, contrast = law(rng, sizes), {"baseline": 0, "relative": relative}
        return Case(data, name, data, plain, {"paired": paired}, contrast, paired)

    return draw


def groups(law, scale=1.0):
    return lambda rng, sizes: (scale * law(rng, sizes[0]), law(rng, sizes[1]))


def paired_binary(rng, n):
    x, y = binormal(rng, n)
    return 1.0 * (x < stats.norm.ppf(0.8)), 1.0 * (y < stats.norm.ppf(0.9))


def clustered(name, transform):
    """Unequal clusters whose rows are standard normal with correlation 1/2, then transformed."""

    def draw(rng, n):
        sizes = 1 + rng.geometric(0.15, n)
        cluster = np.repeat(np.arange(n), sizes)
        x = transform((rng.normal(size=n)[cluster] + rng.normal(size=len(cluster))) / np.sqrt(2))
        # SciPy has no clusters: it is given their totals, or their numbers to look rows up by.
        if name == "mean":
            totals = (np.bincount(cluster, x), 1.0 * sizes)
            return Case(x, name, totals, PLAIN["ratio"], {"cluster": cluster}, scipy_paired=True)

        def plain(drawn):
            return PLAIN[name](np.repeat(x, np.bincount(drawn, minlength=n)[cluster]))

        return Case(x, name, (np.arange(n),), plain, {"cluster": cluster})

    return draw


def stratified(law):
    def draw(rng, shape):
        count, size = shape
        stratum = np.repeat(np.arange(count), size)
        x = law(rng, count * size) + np.linspace(-3, 3, count)[stratum]

        def plain(*strata, axis):
            return sum(each.mean(axis) for each in strata) / count

        return Case(x, "mean", tuple(x.reshape(shape)), plain, {"strata": stratum})

    return draw


SMALL = (10, 20, 50)
UNEQUAL = ((4, 20), (8, 12), (10, 40))
E = np.exp(0.5)
Z90 = stats.norm.ppf(0.9)
Z80 = stats.norm.ppf(0.8)
TRIMMED = E * (stats.norm.cdf(Z80 - 1) - stats.norm.cdf(-Z80 - 1)) / 0.6
SPEARMAN = 6 / np.pi * np.arcsin(0.35)

SETTINGS = [
    Setting("mean, normal", "core", SMALL, 0, single("mean", normal)),
    Setting("mean, exponential", "core", SMALL, 1, single("mean", exponential)),
    Setting("mean, lognormal", "core", SMALL, E, single("mean", lognormal)),
    Setting("variance, normal", "core", SMALL, 1, single("var", normal)),
    Setting("correlation, normal", "core", SMALL, 0.7, single("corr", binormal)),
    Setting("ratio, gamma", "core", SMALL, 2, single("ratio", gamma_pair)),
    Setting("median, normal", "quantile", SMALL, 0, single("median", normal)),
    Setting("median, lognormal", "quantile", SMALL, 1, single("median", lognormal)),
    Setting("p90, normal", "quantile", SMALL, Z90, single("p90", normal)),
    Setting("p90, lognormal", "quantile", SMALL, np.exp(Z90), single("p90", lognormal)),
    Setting("variance, exponential", "extra", SMALL, 1, single("var", exponential)),
    Setting("variance with ddof=0, normal", "extra", SMALL, 1, single("plugin", normal)),
    Setting("sd, normal", "extra", SMALL, 1, single("std", normal)),
    Setting("trimmed mean, lognormal", "extra", SMALL, TRIMMED, single("trimmed", lognormal)),
    Setting("proportion 0.2", "extra", SMALL, 0.2, single("mean", bernoulli(0.2))),
]
PLAIN["plugin"] = OURS["plugin"] = np.var


def _add(group, name, sizes, truth, draw):
    SETTINGS.append(Setting(name, group, sizes, truth, draw))


def _mean_of(name, law, truth, sizes=SMALL):
    _add("other laws", f"mean, {name}", sizes, truth, single("mean", law))


_mean_of("t(3)", lambda rng, n: rng.standard_t(3, n), 0)
_mean_of("Pareto(3)", lambda rng, n: 1 + rng.pareto(3, n), 1.5)
_mean_of("gamma(1/2)", lambda rng, n: rng.gamma(0.5, size=n), 0.5)
_mean_of("uniform", lambda rng, n: rng.random(n), 0.5, (5, 10, 20))
_mean_of("lognormal, large n", lognormal, E, (200, 1000))
_add("other laws", "correlation, skewed", (20, 50, 500), 0.5, single("corr", skewed_pair))
_add("other laws", "Spearman, normal", SMALL, SPEARMAN, single("spearman", binormal))
_add("counts", "mean, Poisson(1)", SMALL, 1, single("mean", lambda rng, n: rng.poisson(1, n)))
_add(
    "counts",
    "mean, negative binomial",
    SMALL,
    2,
    single("mean", lambda rng, n: rng.negative_binomial(0.5, 0.2, n)),
)
_add("counts", "revenue, 80% zeros", (30, 100, 500), 0.2 * E, single("mean", revenue))
_add("counts", "proportion 0.02", (30, 100, 500), 0.02, single("mean", bernoulli(0.02)))
_add("contrasts", "mean difference, normal", UNEQUAL, 0, compared("mean", groups(normal)))
_add("contrasts", "mean difference, sd 3 and 1", UNEQUAL, 0, compared("mean", groups(normal, 3)))
_add("contrasts", "mean difference, lognormal", UNEQUAL, 0, compared("mean", groups(lognormal)))
_add(
    "contrasts",
    "median difference, lognormal",
    ((6, 20), (8, 12), (10, 40)),
    0,
    compared("median", groups(lognormal)),
)
_add(
    "contrasts",
    "relative lift, exponential",
    ((8, 12), (10, 40), (100, 100)),
    0.25,
    compared("mean", groups(exponential, 0.8), relative=True),
)
_add(
    "contrasts",
    "relative lift, revenue",
    ((100, 100), (200, 1000)),
    0,
    compared("mean", groups(revenue), relative=True),
)
_add(
    "contrasts",
    "proportion difference, 0.1",
    ((20, 60), (100, 100)),
    0,
    compared("mean", groups(bernoulli(0.1))),
)
_add(
    "contrasts",
    "relative lift, proportion 0.1",
    ((50, 150), (300, 300)),
    0,
    compared("mean", groups(bernoulli(0.1)), relative=True),
)
_add("contrasts", "paired means, skewed", (10, 30), 0, compared("mean", skewed_pair, paired=True))
_add("contrasts", "paired medians", (15, 50), 0, compared("median", skewed_pair, paired=True))
_add("contrasts", "paired accuracy", (30, 100), 0.1, compared("mean", paired_binary, paired=True))
_add("designs", "clusters, normal mean", SMALL, 0, clustered("mean", np.positive))
_add("designs", "clusters, lognormal mean", SMALL, E, clustered("mean", np.exp))
_add(
    "designs", "clusters, proportion 0.1", SMALL, 0.1, clustered("mean", lambda z: 1.0 * (z > Z90))
)
_add("designs", "clusters, median", (10, 30), 0, clustered("median", np.positive))
_add("designs", "strata, normal mean", ((10, 2), (4, 3), (8, 5)), 0, stratified(normal))
_add("designs", "strata, exponential mean", ((10, 2), (4, 3), (8, 5)), 1, stratified(exponential))
_add("functions", "own mean, exponential", SMALL, 1, single("mean", exponential, opaque=True))
_add("functions", "own variance, normal", SMALL, 1, single("var", normal, opaque=True))
_add("functions", "own correlation, normal", SMALL, 0.7, single("corr", binormal, opaque=True))
_add("functions", "own median, lognormal", SMALL, 1, single("median", lognormal, opaque=True))
