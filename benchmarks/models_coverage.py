"""How often the 95% intervals of a slope hold its true value, in small samples.

Usage: python benchmarks/models_coverage.py [trials]
"""

from timing import print_header, print_row  # isort: skip

import sys
import warnings

import numpy as np

import bootwise as bw

METHODS = ("auto", "percentile", "bca", "studentized")
SLOPE = 0.5


def normal(x, rng):
    return SLOPE * x + rng.normal(size=len(x)), {}


def fanning(x, rng):
    return SLOPE * x + np.exp(x / 2) * rng.normal(size=len(x)), {}


def in_twelve_clusters(x, rng):
    cluster = np.arange(len(x)) % 12
    x += rng.normal(size=12)[cluster]
    return SLOPE * x + rng.normal(size=12)[cluster] + rng.normal(size=len(x)), {"cluster": cluster}


def logistic(x, rng):
    return 1 * (SLOPE * x + rng.logistic(size=len(x)) > 0), {"family": "binomial"}


def overdispersed(x, rng):
    return rng.poisson(np.exp(1 + SLOPE * x) * rng.gamma(2, 0.5, len(x))), {"family": "poisson"}


SETTINGS = [
    (normal, 20),
    (fanning, 20),
    (fanning, 100),
    (in_twelve_clusters, 60),
    (logistic, 40),
    (overdispersed, 30),
    (overdispersed, 100),
]


def trial(make, n, rng):
    x = rng.normal(size=n)
    y, options = make(x, rng)
    result = bw.fit((x, y), **options).bootstrap(999, rng=rng)["x0"]
    return [tuple(result.confidence_interval(method=method)) for method in METHODS]


def main(n_trials):
    print_header("data", "n", *METHODS)
    for number, (make, n) in enumerate(SETTINGS):
        rng = np.random.default_rng(number)
        low, high = np.array([trial(make, n, rng) for _ in range(n_trials)]).T
        covered, widths = ((low <= SLOPE) & (high >= SLOPE)).mean(axis=1), np.median(high - low, 1)
        cells = (f"{own:.1%} ({width:.2f})" for own, width in zip(covered, widths, strict=True))
        print_row(make.__name__.replace("_", " "), n, *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore", bw.BootstrapWarning)
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
