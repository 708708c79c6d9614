"""Time the model metrics beside rapidstats: one thread, public calls, the same job in one run.

Usage: python benchmarks/metrics_speed.py [largest n] [metric ...]

rapidstats gets the faster of its two samplers, though Poisson weights only approximate the
bootstrap. It gives a percentile interval; bootwise is timed for that and for its default.
"""

from speed import check_agreement, timed  # isort: skip  (first, since it limits the threads)

import sys
import warnings
from functools import partial

import numpy as np
import rapidstats
from scipy.special import expit

import bootwise as bw

RESAMPLES = {1000: 1000, 10**4: 1000, 10**5: 200, 10**6: 64}
OF_SCORES = {"auc": "roc_auc", "average_precision": "average_precision", "brier": "brier_loss"}
OF_NUMBERS = {"mse": "mean_squared_error", "rmse": "root_mean_squared_error", "r2": "r2"}
OF_LABELS = {"accuracy": "acc", "precision": "precision", "recall": "tpr", "f1": "fbeta"}
PEER_NAMES = OF_SCORES | OF_LABELS | OF_NUMBERS


def sample(name, n):
    rng = np.random.default_rng(n)
    if name in OF_NUMBERS:
        truth = rng.normal(size=n)
        return truth, truth + 0.5 * rng.normal(size=n)
    truth = rng.random(n) < 0.3
    scores = expit(1.5 * truth + rng.normal(size=n) - 1.5)
    return truth, scores > 0.5 if name in OF_LABELS else scores


def ours(data, name, count, method):
    result = bw.bootstrap(data, name, n_resamples=count, rng=1, n_jobs=1)
    return result.confidence_interval(method=method)


def theirs(data, name, count, sampler):
    engine = rapidstats.Bootstrap(count, sampling_method=sampler, seed=1, n_jobs=1)
    if name in OF_LABELS:
        return getattr(engine.confusion_matrix(*data), PEER_NAMES[name])[::2]
    return getattr(engine, PEER_NAMES[name])(*data)[::2]


def row(name, n, count):
    data = sample(name, n)
    # Its average precision has one sampler.
    samplers = ["multinomial"] if name == "average_precision" else ["multinomial", "poisson"]
    peer, expected = min(timed(partial(theirs, data, name, count, each)) for each in samplers)
    cells = [name, f"{n:,}", f"{count:,}", f"{peer * 1e3:,.1f} ms"]
    for method in ("percentile", "auto"):
        own, answer = timed(partial(ours, data, name, count, method))
        check_agreement(answer, expected, count)
        cells.append(f"{own * 1e3:,.1f} ms, {peer / own:.1f}x")
    return f"| {' | '.join(cells)} |"


def main(largest, names):
    print("| metric | n | B | rapidstats | percentile | default |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name in names:
        ours(sample(name, 1000), name, 99, "auto")  # compile
        for n, count in RESAMPLES.items():
            if n <= largest:
                print(row(name, n, count), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(float(sys.argv[1]) if len(sys.argv) > 1 else np.inf, sys.argv[2:] or PEER_NAMES)
