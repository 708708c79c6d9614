"""How often the 95% intervals for dependent data cover the truth, in simulation.

Usage: python benchmarks/dependent_coverage.py [case|series|subsample|regression] [trials]
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm

import bootwise as bw

RESAMPLES = 999
BURN_IN = 300


def arma(n, rng, ar=0.0, ma=0.0):
    return lfilter([1, ma], [1, -ar], rng.standard_normal(n + BURN_IN))[BURN_IN:]


def unit_ar(n, rng, ar):
    return arma(n, rng, ar) * np.sqrt(1 - ar**2)


def ar_in_noise(n, rng):
    return unit_ar(n, rng, 0.9) + rng.standard_normal(n)


def lognormal_ar(n, rng):
    return np.exp(unit_ar(n, rng, 0.7))


def binary_ar(n, rng):
    return (unit_ar(n, rng, 0.8) > norm.isf(0.2)).astype(float)


def volatile(n, rng):
    """No autocorrelation, but spells of high variance. The variance is 1."""
    return rng.standard_normal(n) * np.exp(0.35 * unit_ar(n, rng, 0.95) - 0.35**2)


def correlated_pair(n, rng):
    x, z = arma(n, rng, 0.7), arma(n, rng, 0.7)
    return np.column_stack([x, 0.6 * x + 0.8 * z])


def lag_one(x, axis=-1):
    x = np.moveaxis(x - x.mean(axis, keepdims=True), axis, 0)
    return (x[1:] * x[:-1]).sum(axis=0) / (x * x).sum(axis=0)


def trending_regression(n, rng):
    """The slope of x is 0."""
    time = np.arange(n) / n
    return np.column_stack([arma(n, rng, 0.7), time]), 5 * time + arma(n, rng, 0.7)


def own_mean(x, axis=-1):
    return x.mean(axis)


@dataclass(frozen=True)
class Study:
    name: str
    n: int
    draw: Callable[..., Any]
    statistic: Any = "mean"
    truth: float = 0.0

    def trials(self, count):
        rng = np.random.default_rng(crc32(f"{self.name} {self.n}".encode()))
        return ((self.draw(self.n, rng), seed) for seed in range(count))


CASE = Study("mean, AR(0.8)", 200, partial(arma, ar=0.8))
SERIES = [
    CASE,
    Study("mean, AR(0.8)", 2000, CASE.draw),
    Study("mean, AR(0.8)", 50, CASE.draw),
    Study("mean, AR(0.95)", 200, partial(arma, ar=0.95)),
    Study("mean, AR(0.5)", 50, partial(arma, ar=0.5)),
    Study("mean, AR(0.5)", 200, partial(arma, ar=0.5)),
    Study("mean, AR(-0.5)", 200, partial(arma, ar=-0.5)),
    Study("mean, MA(0.8)", 100, partial(arma, ma=0.8)),
    Study("mean, independent", 100, arma),
    Study("mean, AR(0.9) in noise", 500, ar_in_noise),
    Study("mean, lognormal AR(0.7)", 200, lognormal_ar, "mean", np.exp(0.5)),
    Study("share of 0.2, from AR(0.8)", 200, binary_ar, "mean", 0.2),
    Study("variance, changing volatility", 1000, volatile, "var", 1.0),
    Study("correlation of two AR(0.7)", 200, correlated_pair, "corr", 0.6),
    Study("median, AR(0.8)", 200, CASE.draw, "median"),
    Study("0.9 quantile, AR(0.5)", 500, partial(unit_ar, ar=0.5), bw.stats.quantile(0.9), 1.28155),
    Study("own mean function, AR(0.8)", 200, CASE.draw, own_mean),
    Study("own lag-1 autocorrelation, AR(0.5)", 200, partial(arma, ar=0.5), lag_one, 0.5),
    Study("slope beside a trend, x and errors AR(0.7)", 200, trending_regression, "slope"),
]


def uniform(n, rng):
    return rng.uniform(size=n)


def lognormal(n, rng):
    return rng.lognormal(size=n)


SUBSAMPLES = [  # each with its rate
    (Study("maximum, uniform", 100, uniform, "max", 1.0), 1.0),
    (Study("maximum, uniform", 1000, uniform, "max", 1.0), 1.0),
    (Study("maximum, uniform, rate left at 0.5", 1000, uniform, "max", 1.0), 0.5),
    (Study("mean, normal", 20, arma), 0.5),
    (Study("mean, lognormal", 100, lognormal, "mean", np.exp(0.5)), 0.5),
    (Study("median, lognormal", 100, lognormal, "median", 1.0), 0.5),
    (Study("variance, normal", 100, arma, "var", 1.0), 0.5),
]


def regression(n, rng, clusters=None, treated=0, spread=0.0):
    """A design, a response whose slope is 0, and each row's cluster."""
    x, errors = rng.lognormal(sigma=0.7, size=n), rng.standard_normal(n)
    cluster = None
    if clusters:  # of unequal sizes, with shocks of their own in x and in the errors
        cluster = np.sqrt(np.arange(n) * clusters**2 / n).astype(int)
        x += rng.standard_normal(clusters)[cluster]
        x = (rng.permutation(clusters) < treated)[cluster] * 1.0 if treated else x
        errors += rng.standard_normal(clusters)[cluster]
    design = np.column_stack([np.ones(n), x, rng.standard_normal(n)])
    return design, errors * np.abs(x) ** spread, cluster


REGRESSIONS = [
    Study("equal variances", 20, regression),
    Study("error grows with x", 30, partial(regression, spread=1)),
    Study("error grows with x", 200, partial(regression, spread=1)),
    Study("6 clusters", 120, partial(regression, clusters=6)),
    Study("20 clusters", 400, partial(regression, clusters=20)),
    Study("20 clusters, 5 treated", 400, partial(regression, clusters=20, treated=5)),
]


def boot(study, data, seed, scheme, **options):
    options |= {"scheme": scheme, "n_resamples": RESAMPLES, "rng": seed, "n_jobs": 1}
    if study.statistic == "slope":
        model = bw.fit(data)
        return model.bootstrap(**options)[model.params.index[1]]
    return bw.bootstrap(data, study.statistic, **options)


def of_series(study, data, seed):
    blocks = boot(study, data, seed, bw.schemes.Blocks())
    return {
        "Blocks": blocks.confidence_interval(),
        "Stationary": boot(study, data, seed, bw.schemes.Stationary()).confidence_interval(),
        "Blocks, percentile": blocks.confidence_interval(method="percentile"),
    }


def of_subsamples(rate, study, data, seed):
    result = boot(study, data, seed, bw.schemes.Subsample(rate=rate))
    return {
        "Subsample": result.confidence_interval(),
        "Subsample, basic": result.confidence_interval(method="basic"),
        "rows, percentile": boot(study, data, seed, None).confidence_interval(method="percentile"),
    }


def of_regression(_, data, seed):
    design, y, cluster = data
    solver = np.linalg.pinv(design)
    fitted = design @ (solver @ y)
    slope = Study("", 0, None, bw.stats.function(lambda y: y @ solver[1], vectorized=True))
    wild = boot(slope, y, seed, bw.schemes.Wild(fitted, y - fitted, design), cluster=cluster)
    test = bw.wild_cluster_test(design, y, 1, cluster=cluster, n_resamples=RESAMPLES, rng=seed)
    residual = boot(slope, y, seed, bw.schemes.Residual(fitted, y - fitted, design))
    return {
        "wild_cluster_test": test.confidence_interval(),
        "Wild": wild.confidence_interval(),
        "Wild, percentile": wild.confidence_interval(method="percentile"),
        "Residual": residual.confidence_interval(),
    }


def table(studies, count):
    """Each cell has the percentage covered, and in brackets the median width."""
    for position, (study, intervals) in enumerate(studies):
        found = [intervals(study, *trial) for trial in study.trials(count)]
        if not position:
            print(f"\n| Setting | n | {' | '.join(found[0])} |")
            print("| --- |" + " --: |" * (1 + len(found[0])))
        cells = []
        for low, high in np.transpose([list(each.values()) for each in found], (1, 2, 0)):
            covered = np.mean((low <= study.truth) & (study.truth <= high))
            cells.append(f"{100 * covered:.1f} ({np.median(high - low):.2g})")
        print(f"| {study.name} | {study.n:,} | {' | '.join(cells)} |", flush=True)


TABLES = {
    "case": [(CASE, of_series)],
    "series": [(study, of_series) for study in SERIES],
    "subsample": [(study, partial(of_subsamples, rate)) for study, rate in SUBSAMPLES],
    "regression": [(study, of_regression) for study in REGRESSIONS],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", bw.BootstrapWarning)
    for name in sys.argv[1:2] or ["series", "subsample", "regression"]:
        table(TABLES[name], int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
