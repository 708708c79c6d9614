"""Time one refit beside warm-started statsmodels and scikit-learn, on one thread.

Ours is `model.predictor("bootstrap")` divided by its resamples, so it includes drawing them. A peer
is handed each resample ready made, as weights on the rows drawn where it takes weights, and is
timed with its fastest solver at its default tolerance.

Usage: python benchmarks/models_refits.py [family ...]
"""

from timing import print_header, print_row, timed  # isort: skip

import sys
import warnings
from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy import stats
from sklearn import linear_model

import bootwise as bw

FAMILIES = ("gaussian", "binomial", "multinomial", "poisson", "negative_binomial", "gamma")
SIZES = [(n, p) for n in (200, 5000, 100_000) for p in (3, 10, 50)]


def sample(family, n, p):
    rng = np.random.default_rng(n + p)
    x = rng.normal(size=(n, p))
    eta = x @ rng.choice([-0.5, 0.5], p) / np.sqrt(p)
    responses = {
        "gaussian": eta + rng.normal(size=n),
        "binomial": 1 * (eta + rng.logistic(size=n) > 0),
        "multinomial": (np.outer(eta, [0, 1, -1]) + rng.gumbel(size=(n, 3))).argmax(axis=1),
        "poisson": rng.poisson(np.exp(1 + eta)),
        "negative_binomial": rng.poisson(np.exp(1 + eta) * rng.gamma(2, 0.5, n)),
        "gamma": rng.gamma(3, np.exp(eta) / 3),
    }
    return x, responses[family]


def scikit_learn(make, x, y):
    estimator = make().fit(x, y)
    coefficients, intercept = estimator.coef_.copy(), np.copy(estimator.intercept_)

    def refit(rows, counts):
        estimator.coef_, estimator.intercept_ = coefficients.copy(), intercept.copy()
        return partial(estimator.fit, x[rows], y[rows], counts)

    return refit


def statsmodels(family, method, x, y):
    x = sm.add_constant(x)
    if family == "gaussian":
        return lambda rows, counts: lambda: sm.WLS(y[rows], x[rows], counts).fit(method=method)
    options = {"method": method, "disp": False, "skip_hessian": True, "maxiter": 200}
    if unweighted := {"multinomial": sm.MNLogit, "negative_binomial": sm.NegativeBinomial}.get(
        family
    ):
        start = unweighted(y, x).fit(**options).params.ravel(order="F")

        def refit(rows, counts):
            own_y, own_x = y[rows.repeat(counts)], x[rows.repeat(counts)]
            return lambda: unweighted(own_y, own_x).fit(start, **options)

        return refit
    laws = sm.families
    law = {"binomial": laws.Binomial(), "poisson": laws.Poisson()}.get(family)
    law = law or laws.Gamma(laws.links.Log())
    start = sm.GLM(y, x, law).fit().params

    def refit(rows, counts):
        own_y, own_x = y[rows], x[rows]
        return lambda: sm.GLM(own_y, own_x, law, freq_weights=counts).fit(start, method=method)

    return refit


def peers(family, x, y):
    """Each maps a resample to the call that refits it."""
    if family == "gaussian":
        makers = {"cholesky": partial(linear_model.Ridge, alpha=0, solver="cholesky")}
        methods = ["qr"]
    else:
        logistic = partial(linear_model.LogisticRegression, C=np.inf)
        estimator = {
            "binomial": logistic,
            "multinomial": logistic,
            "poisson": partial(linear_model.PoissonRegressor, alpha=0),
            "gamma": partial(linear_model.GammaRegressor, alpha=0),
        }.get(family)
        solvers = ["lbfgs", "newton-cholesky"] if estimator else []
        makers = {own: partial(estimator, solver=own, warm_start=True) for own in solvers}
        methods = {"multinomial": ["bfgs"], "negative_binomial": ["bfgs", "lbfgs"]}.get(family)
    found = {f"scikit-learn {name}": scikit_learn(make, x, y) for name, make in makers.items()}
    return found | {f"statsmodels {m}": statsmodels(family, m, x, y) for m in methods or ["IRLS"]}


def peer_time(refit, n):
    rng, times = np.random.default_rng(0), []
    while len(times) < 2 or (sum(times) < 0.05 and len(times) < 10):
        counts = np.bincount(rng.integers(n, size=n))
        call = refit(np.flatnonzero(counts), counts[counts > 0])
        times.append(timed(call, repeats=1 if n > 10**4 else 2)[0])
    return np.mean(times)


def own_time(family, x, y):
    model, count = bw.fit((x, y), family=family), 64 * int(np.clip(10**6 // x.size, 2, 16))
    call = partial(model.predictor, "bootstrap", n_resamples=count, rng=1, n_jobs=1)
    return timed(call, repeats=2)[0] / count


def main(families):
    print_header("family", "n", "columns", "ours, ms", "peer, ms", "ratio", "fastest peer")
    ratios = []
    for family in families:
        for n, p in SIZES:
            x, y = sample(family, n, p)
            times = {name: peer_time(refit, n) for name, refit in peers(family, x, y).items()}
            name, own = min(times, key=times.get), own_time(family, x, y)
            ratios.append(times[name] / own)
            cells = f"{own * 1e3:.3g}", f"{times[name] * 1e3:.3g}", f"{ratios[-1]:.1f}"
            print_row(family, f"{n:,}", p, *cells, name)
    met = sum(ratio >= 10 for ratio in ratios)
    print(f"\n10x or more in {met} of {len(ratios)}; geometric mean {stats.gmean(ratios):.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:] or FAMILIES)
