"""Time the spline bootstrap and the Bayesian bootstrap beside plain SciPy and NumPy.

Usage: python benchmarks/curves_speed.py
"""

from timing import peak_megabytes, timed  # isort: skip

from functools import partial

import numpy as np
from scipy.interpolate import make_smoothing_spline

import bootwise as bw

GRID = np.linspace(0, 100, 51)
PEER_RESAMPLES = 2 * 10**5  # over n: the loop's cost is linear in B, so a short one is scaled up


def our_spline(x, y, count):
    """It also finds the penalty for 7 degrees of freedom, which the loop is given."""
    result = bw.bootstrap(
        (x, y), bw.curves.smoothing_spline(7, GRID), n_resamples=count, rng=1, n_jobs=1
    )
    return result.confidence_interval(method="percentile")


def looped_spline(x, y, count):
    rng, fits = np.random.default_rng(1), []
    knots, knot = np.unique(x, return_inverse=True)
    for _ in range(count):
        rows = rng.integers(len(x), size=len(x))
        counts, sums = (np.bincount(knot[rows], each, len(knots)) for each in (None, y[rows]))
        seen = counts > 0
        means = sums[seen] / counts[seen]
        fits.append(make_smoothing_spline(knots[seen], means, counts[seen], 10.7 * len(x))(GRID))
    return np.quantile(fits, [0.025, 0.975], axis=0)


def splines():
    rng, jobs = np.random.default_rng(0), {"cholesterol": bw.datasets.cholesterol().to_numpy().T}
    for name, n, digits in [("distinct x", n, 9) for n in (164, 1000, 10**4, 10**5)] + [
        ("101 values of x", n, 0) for n in (10**4, 10**5)
    ]:
        x = rng.uniform(0, 100, n).round(digits)
        jobs[f"{name}, n = {n:,}"] = x, np.sin(x / 15) + rng.normal(size=n)
    print("| spline, B = 1,999 | time | against SciPy's loop | memory |\n| --- | --: | --: | --: |")
    for name, (x, y) in jobs.items():
        call, short = partial(our_spline, x, y, 1999), max(3, min(200, PEER_RESAMPLES // len(x)))
        our_spline(x, y, 99)
        own, peer = timed(call)[0], timed(partial(looped_spline, x, y, short))[0] * 1999 / short
        print(
            f"| {name} | {own * 1e3:,.0f} ms | {peer / own:,.0f}x | {peak_megabytes(call):.0f} MB |"
        )


def our_mean(x, count):
    return bw.bayesian_bootstrap(x, "mean", n_resamples=count, rng=1, n_jobs=1).credible_interval()


def numpy_mean(x, count):
    """In batches that stay in the cache, which is its best."""
    rng, batch = np.random.default_rng(1), max(1, 100_000 // len(x))
    sizes = [min(batch, count - start) for start in range(0, count, batch)]
    draws = [rng.dirichlet(np.ones(len(x)), size) @ x for size in sizes]
    return np.quantile(np.concatenate(draws), [0.025, 0.975])


def means():
    print(
        "\n| Bayesian mean | B | time | against NumPy | memory |\n| --- | --: | --: | --: | --: |"
    )
    for n, count in {20: 9999, 150: 9999, 1000: 9999, 10**4: 9999, 10**5: 999, 10**6: 199}.items():
        x = np.random.default_rng(n).lognormal(size=n)
        our_mean(x, 99)
        call = partial(our_mean, x, count)
        own, peer = timed(call)[0], timed(partial(numpy_mean, x, count))[0]
        cells = f"{own * 1e3:,.1f} ms | {peer / own:.1f}x | {peak_megabytes(call):.0f} MB"
        print(f"| n = {n:,} | {count} | {cells} |")


if __name__ == "__main__":
    splines()
    means()
