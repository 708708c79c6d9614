"""Awkward shapes of data, each beside the best plain NumPy for it: one thread, percentile limits.

Usage: python benchmarks/sweep.py [part of a job's name]
"""

from timing import timed  # isort: skip

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import stats

import bootwise as bw

B = 999
RNG = np.random.default_rng(0)


def ours(data, statistic, method="percentile", count=B, **options):
    result = bw.bootstrap(data, statistic, n_resamples=count, rng=1, n_jobs=1, **options)
    return result.confidence_interval(method=method)


def plain(x, statistic, count=B):
    """`statistic` reduces axis 1, over batches that stay in the cache."""
    batch = max(1, 100_000 // x.size)
    sizes = (min(batch, count - start) for start in range(0, count, batch))
    values = [statistic(x[RNG.integers(len(x), size=(size, len(x)))]) for size in sizes]
    return np.quantile(np.concatenate(values), [0.025, 0.975], axis=0)


def mean(x):
    return x.mean(axis=1)


def median(x):
    return np.median(x, axis=1)


def groups(statistic):
    labels = np.array([f"store {number}" for number in range(10_000)], dtype=object)
    frame = pd.DataFrame(
        {"store": RNG.permutation(labels.repeat(50)), "x": RNG.gamma(2, size=500_000)}
    )
    return (
        frame,
        partial(ours, statistic=statistic.__name__, by="store"),
        lambda: [plain(own.to_numpy(), statistic) for _, own in frame.groupby("store").x],
    )


def clusters():
    user = RNG.permutation(np.arange(10**6).repeat(3))
    frame = pd.DataFrame(
        {"user": np.char.add("u", user.astype(str)), "x": RNG.gamma(2, size=len(user))}
    )

    def peer():
        totals = frame.groupby("user", sort=False).x.agg(["sum", "count"])
        packed = totals["sum"].to_numpy() + 1j * totals["count"].to_numpy()  # one gather for both
        return plain(packed, lambda z: (total := z.sum(axis=1)).real / total.imag)

    return frame, partial(ours, statistic="mean", cluster="user"), peer


def strata():
    x = RNG.gamma(2, size=(10_000, 10))

    def peer():
        starts = np.arange(0, x.size, 10).repeat(10)
        values = [x.take(starts + RNG.integers(10, size=x.size)).mean() for _ in range(B)]
        return np.quantile(values, [0.025, 0.975])

    frame = pd.DataFrame({"x": x.ravel(), "site": np.arange(x.size) // 10})
    return frame, partial(ours, statistic="mean", strata="site"), peer


def components():
    x = RNG.gamma(2, size=(1000, 1000))

    def peer():
        counts = [
            np.bincount(RNG.integers(len(x), size=len(x)), minlength=len(x)) for _ in range(B)
        ]
        return np.quantile(np.array(counts) @ x / len(x), [0.025, 0.975], axis=0)

    return pd.DataFrame(x).add_prefix("gene "), partial(ours, statistic="mean"), peer


def tiny_calls():
    print("\n| the mean of 30 rows | for each call | gain on NumPy |\n| --- | --: | --: |")
    for calls, count in ((10_000, 999), (1000, 9999)):
        rows = RNG.gamma(2, size=(calls, 30))
        own, loop = (
            timed(lambda call=call, rows=rows: list(map(call, rows)))[0]
            for call in (
                partial(ours, statistic="mean", count=count),
                partial(plain, statistic=mean, count=count),
            )
        )
        print(f"| {calls:,} calls, B = {count} | {own / calls * 1e3:.2f} ms | {loop / own:.1f}x |")


def one_table(x, statistic, plain_statistic):
    frame = pd.DataFrame(x).add_prefix("x")
    return frame, partial(ours, statistic=statistic), partial(plain, x, plain_statistic)


def spearman(pairs):
    ranks = stats.rankdata(pairs, axis=1)
    return stats.pearsonr(ranks[..., 0], ranks[..., 1], axis=1).statistic


def ratings():
    return RNG.integers(1, 6, 10**5).astype(float)


def trimmed(x):
    return stats.trim_mean(x, 0.1, axis=1)


JOBS = {
    "mean in each of 10,000 groups of 50": partial(groups, mean),
    "median in each of 10,000 groups of 50": partial(groups, median),
    "mean over a million clusters with text labels": clusters,
    "mean over 10,000 strata of 10": strata,
    "means of 1,000 columns of 1,000 rows": components,
    "mean of 100,000 ratings from 1 to 5": lambda: one_table(ratings(), "mean", mean),
    "median of 100,000 ratings": lambda: one_table(ratings(), "median", median),
    "trimmed mean of 100,000 rows": lambda: one_table(
        RNG.gamma(2, size=10**5), bw.stats.trimmed_mean(0.1), trimmed
    ),
    "Spearman's correlation of 10,000 rows": lambda: one_table(
        RNG.gamma(2, size=(10**4, 2)), "spearman", spearman
    ),
}


def main(part=""):
    print(f"| job, B = {B} | pandas | Polars | gain on NumPy | the default interval |")
    print("| --- | --: | --: | --: | --: |")
    for name in (name for name in JOBS if part in name):
        frame, call, peer = JOBS[name]()
        call(frame[frame.store == "store 1"] if "store" in frame else frame[:100])  # compile
        own, polars = (timed(partial(call, form))[0] for form in (frame, pl.from_pandas(frame)))
        gain, default = timed(peer)[0] / own, timed(partial(call, frame, method="auto"))[0]
        print(
            f"| {name} | {own:.3f} s | {polars:.3f} s | {gain:.1f}x | {default:.3f} s |", flush=True
        )
    if part in "tiny calls":
        tiny_calls()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
