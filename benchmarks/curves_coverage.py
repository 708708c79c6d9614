"""How often a 95% band holds the whole curve: y = x³ - x + noise, at 200 even points on [-1, 1].

Usage: python benchmarks/curves_coverage.py [trials]

A smoother's band is judged against that smoother's fit to the noiseless data: no band here
allows for smoothing bias. For the cubic, that is the true curve.
"""

import sys
import warnings
from zlib import crc32

import numpy as np

import bootwise as bw

X, GRID = np.linspace(-1, 1, 200), np.linspace(-1, 1, 50)
TRUTH = X**3 - X
NOISE = {
    "normal": lambda rng: rng.normal(0, 0.3, len(X)),
    "unequal variances": lambda rng: rng.normal(0, 0.1 + 0.4 * np.abs(X)),
    "exponential": lambda rng: rng.exponential(0.3, len(X)) - 0.3,
}


def cubic(*means):
    """Least squares from the means of x^0 to x^6 and of y x^0 to y x^3."""
    means = np.stack(np.broadcast_arrays(*means), axis=-1)
    gram = means[..., np.add.outer(range(4), range(4))]
    fit = np.vander(GRID, 4, increasing=True) @ np.linalg.solve(gram, means[..., 7:, None])
    return list(np.moveaxis(fit[..., 0], -1, 0))


def powers(data):
    x, y = data.T
    return [x**k for k in range(7)] + [y * x**k for k in range(4)]


FITS = {
    "cubic": bw.stats.of_means(powers, cubic),
    "spline, df 7": bw.curves.smoothing_spline(7, GRID),
    "local linear, span 0.5": bw.curves.local_linear(0.5, GRID),
}


def held(fit, noise, trials, resamples=499):
    """The share of whole curves within the default pointwise band, and the simultaneous one."""
    rng, hits = np.random.default_rng(crc32(f"{fit}{noise}".encode())), []
    target = bw.bootstrap(np.column_stack([X, TRUTH]), FITS[fit], n_resamples=9).estimate
    for _ in range(trials):
        data = np.column_stack([X, TRUTH + NOISE[noise](rng)])
        result = bw.bootstrap(data, FITS[fit], n_resamples=resamples, rng=rng, n_jobs=1)
        bands = (result.confidence_interval(simultaneous=each) for each in (False, True))
        hits.append([((low <= target) & (target <= high)).all() for low, high in bands])
    return np.mean(hits, axis=0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print("| fit | noise | pointwise | simultaneous |\n| --- | --- | --: | --: |")
    for name in FITS:
        for noise in NOISE:
            shares = " | ".join(f"{each:.1%}" for each in held(name, noise, count))
            print(f"| {name} | {noise} | {shares} |", flush=True)
