"""Time and memory to score many new rows under the default predictor.

Usage: python benchmarks/models_scoring.py [rows]
"""

from timing import peak_megabytes, print_header, print_row, timed  # isort: skip

import sys

import numpy as np

import bootwise as bw

N_FITTED, N_COLUMNS, N_INTERVALS = 500, 5, 200


def measure(family, n_rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N_FITTED + n_rows, N_COLUMNS))
    y = rng.poisson(np.exp(1 + x[:, 0] / 2)).astype(float)
    predictor = bw.fit((x[:N_FITTED], y[:N_FITTED]), family=family).predictor(rng=1, n_jobs=1)
    x, y = x[N_FITTED:], y[N_FITTED:]

    def score():
        return predictor.predict(x).logpdf(y)

    seconds, peak = timed(score, repeats=1)[0], peak_megabytes(score)
    interval, _ = timed(predictor.predict(x[:N_INTERVALS]).interval, repeats=3)
    cells = f"{seconds:.1f}", f"{peak:.0f}", f"{interval / N_INTERVALS * 1e3:.1f}"
    print_row(family, f"{n_rows:,}", *cells)


if __name__ == "__main__":
    print_header("family", "rows", "log densities, s", "peak memory, MB", "one interval, ms")
    for name in ("gaussian", "poisson"):
        measure(name, int(float(sys.argv[1])) if len(sys.argv) > 1 else 10**6)
