"""How often the default 95% interval holds a model metric's true value, beside the percentile one.

Usage: python benchmarks/metrics_coverage.py [trials] [text in a row's name]

Each population is 400,000 simulated rows with two models, and the truth is the metric on all of
them. A test set with too few rows of a class for the metric to exist is drawn again.
"""

import sys
import warnings
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from scipy.special import expit, logit, softmax

import bootwise as bw

POPULATION = 400_000
RESAMPLES = 999


def two_classes(rng, prevalence, gaps, correlation=0.7, mislabelled=0.0, cluster_size=1):
    """Calibrated models whose normal scores lie `gaps` standard deviations higher for positives."""
    y = rng.random(POPULATION) < prevalence
    shared = np.repeat(rng.normal(size=POPULATION // cluster_size), cluster_size)
    if cluster_size > 1:  # half of the shared noise is the cluster's, and its rows share a class
        y = np.repeat(y[::cluster_size], cluster_size)
        shared = (shared + rng.normal(size=POPULATION)) / np.sqrt(2)
    looks = y & (rng.random(POPULATION) >= mislabelled)
    noise = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(
        size=(2, POPULATION)
    )
    gaps = np.array(gaps)[:, None]
    scores = expit(logit(prevalence) + gaps * (gaps * looks + noise) - gaps**2 / 2)
    return {"scores": (y, *scores), "labels": (y, *(scores > min(0.5, 5 * prevalence)))}


def many_classes(rng, shares, gaps):
    y = rng.choice(len(shares), POPULATION, p=shares)
    noise = 0.8 * rng.normal(size=(POPULATION, len(shares)))
    hot = np.eye(len(shares))[y]
    scores = [
        softmax(np.log(shares) + gap * (gap * hot + noise + 0.6 * rng.normal(size=hot.shape)), 1)
        for gap in gaps
    ]
    return {"scores": (y, *scores), "labels": (y, *(each.argmax(axis=1) for each in scores))}


def numbers(rng, df):
    """Errors have Student's t distribution."""
    signal, error = rng.normal(size=POPULATION), 0.5 * rng.standard_t(df, POPULATION)
    guesses = signal + np.array([[0.3], [0.2]]) * rng.normal(size=(2, POPULATION))
    return {"scores": (signal + error, *guesses)}


@dataclass(frozen=True)
class Setting:
    name: str
    n: int
    population: object
    metrics: tuple[str, ...]
    cluster_size: int = 1


OF_LABELS = ("accuracy", "precision", "recall", "f1", "f1_macro")
BINARY = ("auc", "average_precision", *OF_LABELS[:4], "log_loss", "brier")
MANY = ("auc", "f1_macro", "log_loss", "brier")
ERRORS = ("mse", "rmse", "mae", "r2")
SETTINGS = [
    Setting("balanced, 50 rows", 50, lambda r: two_classes(r, 0.5, (1.0, 1.3)), BINARY),
    Setting("30% positive, 1,000 rows", 1000, lambda r: two_classes(r, 0.3, (1.5, 1.6)), BINARY),
    Setting(
        "alike models, 300 rows",
        300,
        lambda r: two_classes(r, 0.2, (1.5, 1.55), correlation=0.99),
        BINARY,
    ),
    Setting("2% positive, 400 rows", 400, lambda r: two_classes(r, 0.02, (1.8, 2.2)), BINARY),
    Setting("weak models, 2% of 300 rows", 300, lambda r: two_classes(r, 0.02, (0.8, 1)), BINARY),
    Setting("nearly perfect, 60 rows", 60, lambda r: two_classes(r, 0.3, (3.5, 4.2)), BINARY),
    Setting(
        "5% of positives unlike the rest, 300 rows",
        300,
        lambda r: two_classes(r, 0.1, (3.0, 3.5), mislabelled=0.05),
        BINARY,
    ),
    Setting(
        "20 clusters of 10 rows",
        200,
        lambda r: two_classes(r, 0.4, (1.5, 1.9), cluster_size=10),
        BINARY,
        cluster_size=10,
    ),
    Setting(
        "4 classes, one of 3%, 200 rows",
        200,
        lambda r: many_classes(r, [0.5, 0.3, 0.17, 0.03], (2.0, 2.5)),
        MANY,
    ),
    Setting("normal errors, 30 rows", 30, lambda r: numbers(r, 1000), ERRORS),
    Setting("t(5) errors, 300 rows", 300, lambda r: numbers(r, 5), ERRORS),
]


def cell(setting, metric, trials):
    """[model or difference, default or percentile, covers or width]. The seed is the name's."""
    rng = np.random.default_rng(crc32(f"{setting.name} {metric}".encode()))
    columns = setting.population(rng)["labels" if metric in OF_LABELS else "scores"]
    a, b = bw.bootstrap(columns, metric, n_resamples=2, rng=0).estimate
    size, classes = setting.cluster_size, 0 if metric in ERRORS else len(np.unique(columns[0]))
    cluster = None if size == 1 else np.arange(setting.n) // size
    ends = []
    while len(ends) < trials:
        starts = size * rng.integers(POPULATION // size, size=setting.n // size)
        data = tuple(each[(starts[:, None] + np.arange(size)).ravel()] for each in columns)
        if len(np.unique(data[0])) >= classes:
            both = bw.bootstrap(data, metric, cluster=cluster, n_resamples=RESAMPLES, rng=rng)
            results = both[2], both.contrast(1)[2]
            methods = ("auto", "percentile")
            ends.append([[each.confidence_interval(method=m) for m in methods] for each in results])
    low, high = np.moveaxis(np.array(ends), -1, 0)
    truth = np.array([[b], [b - a]])
    covers = 100 * ((low <= truth) & (truth <= high)).mean(axis=0)
    return covers, np.median(high - low, axis=0)


def main(trials, wanted):
    print("| setting | metric | default | percentile | widths | difference | percentile | widths |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for setting in SETTINGS:
        for metric in setting.metrics:
            if wanted in f"{setting.name} {metric}":
                covers, widths = cell(setting, metric, trials)
                figures = (
                    f"{own[0]:.1f} | {own[1]:.1f} | {width[0]:.3f}, {width[1]:.3f}"
                    for own, width in zip(covers, widths, strict=True)
                )
                print(f"| {setting.name} | {metric} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500, " ".join(sys.argv[2:]))
