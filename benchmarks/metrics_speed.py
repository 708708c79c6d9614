"""Time the model metrics beside rapidstats: one thread, public calls, the same job in one run.

Usage: python benchmarks/metrics_speed.py [largest n, up to 1e6] [metric ...]

rapidstats gets the faster of its two samplers, though Poisson weights only approximate the
bootstrap. Each package gives its default interval.
"""

from timing import timed  # isort: skip

import sys
import warnings
from functools import partial

import numpy as np
import rapidstats
from scipy.special import expit
from speed import check_agreement

import bootwise as bw

RESAMPLES = {1000: 1000, 10**4: 1000, 10**5: 500, 10**6: 200}
# Its average precision takes time that grows faster than B, and memory for n times B rows.
FEW_RESAMPLES = {1000: 100, 10**4: 100, 10**5: 100, 10**6: 32}
OF_SCORES = {"auc": "roc_auc", "average_precision": "average_precision", "brier": "brier_loss"}
OF_NUMBERS = {"mse": "mean_squared_error", "rmse": "root_mean_squared_error", "r2": "r2"}
OF_LABELS = {"accuracy": "acc", "precision": "precision", "recall": "tpr", "f1": "fbeta"}
OF_LABELS["balanced_accuracy"] = "balanced_accuracy"
PEER_NAMES = OF_SCORES | OF_LABELS | OF_NUMBERS


def sample(name, n):
    rng = np.random.default_rng(n)
    if name in OF_NUMBERS:
        truth = rng.normal(size=n)
        return truth, truth + 0.5 * rng.normal(size=n)
    truth = rng.random(n) < 0.3
    scores = expit(1.5 * truth + rng.normal(size=n) - 1.5)
    return truth, scores > 0.5 if name in OF_LABELS else scores


def ours(data, name, count):
    result = bw.bootstrap(data, name, n_resamples=count, rng=1, n_jobs=1)
    return result.confidence_interval()


def theirs(data, name, count, sampler):
    engine = rapidstats.Bootstrap(count, sampling_method=sampler, seed=1, n_jobs=1)
    if name in OF_LABELS:
        return getattr(engine.confusion_matrix(*data), PEER_NAMES[name])[::2]
    return getattr(engine, PEER_NAMES[name])(*data)[::2]


def cell(name, n):
    data = sample(name, n)
    count = (FEW_RESAMPLES if name == "average_precision" else RESAMPLES)[n]
    sampler = "multinomial"  # the only one that its average precision uses
    if name != "average_precision":
        heat = partial(theirs, data, name, min(count, 10**7 // n))
        sampler = min((sampler, "poisson"), key=lambda each: timed(partial(heat, each))[0])
    peer, expected = timed(partial(theirs, data, name, count, sampler))
    own, answer = timed(partial(ours, data, name, count), budget=n / 10**6 + 0.25)
    check_agreement(answer, expected, count)
    return f"{own * 1e3:,.1f} ms, {peer / own:,.1f}x"


def main(largest, names):
    sizes = [n for n in RESAMPLES if n <= largest]
    print(f"| metric | {' | '.join(f'n = {n:,}' for n in sizes)} |")
    print(f"| --- |{' --: |' * len(sizes)}")
    for name in names:
        ours(sample(name, 1000), name, 99)  # compile
        print(f"| {name} | {' | '.join(cell(name, n) for n in sizes)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10**5, sys.argv[2:] or PEER_NAMES)
