"""How the bootstrap's gain grows with the number of coefficients, at a fixed number of rows.

Usage: python benchmarks/models_dimension.py [trials]
"""

from timing import print_header, print_row  # isort: skip

import sys

from scipy import stats

import bootwise as bw

N_ROWS = 200
DIMENSIONS = (1, 2, 5, 10, 20, 50)
UNIT_NORMAL = bw.families.Gaussian(sigma=1)
# The noise's true standard deviation, and the linear model that is fitted.
SETTINGS = {
    "sd 1.5, model's 1": (1.5, UNIT_NORMAL),
    "sd 0.7, model's 1": (0.7, UNIT_NORMAL),
    "right, sd estimated": (1.0, "gaussian"),
}
PAIRS = [("bayes", "bootstrap"), ("plugin", "bootstrap"), ("bayes", "auto")]


def simulate(sd, family, p, n_trials):
    """Least squares is equivariant, so true coefficients of 0 stand for any others."""
    truth = (
        lambda size, rng: rng.normal(size=(size, p)),
        lambda x: stats.norm([0] * len(x), sd),
    )
    predictors = ["plugin", "bayes", "bootstrap", "auto"]
    return bw.simulate_risk(
        truth, family, N_ROWS, predictors, n_trials=n_trials, intercept=False, rng=p, progress=False
    )


def main(n_trials):
    print_header(
        "model", "p", "bootstrap over Bayes", "theory", "over plug-in", "theory", "auto over Bayes"
    )
    for title, (sd, family) in SETTINGS.items():
        for p in DIMENSIONS:
            risk, cells = simulate(sd, family, p, n_trials), []
            for gain in (risk.difference(*pair) for pair in PAIRS):
                cells += [f"{gain.value:+.4f} ({gain.standard_error:.4f})", f"{gain.theory:+.4f}"]
            print_row(title, p, *cells[:-1])  # the theorems do not cover "auto"


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
