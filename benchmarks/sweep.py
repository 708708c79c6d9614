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


def ours(data, statistic, method="percentile", **options):
    result = bw.bootstrap(data, statistic, n_resamples=B, rng=1, n_jobs=1, **options)
    return result.confidence_interval(method=method)


def plain(x, statistic):
    """`statistic` reduces axis 1, over batches that stay in the cache."""
    batch = max(1, 100_000 // x.size)
    sizes = (min(batch, B - start) for start in range(0, B, batch))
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
    rows = RNG.gamma(2, size=(10_000, 30))
    return (
        rows,
        lambda rows: [ours(x, "mean") for x in rows],
        lambda: [plain(x, mean) for x in rows],
    )


def one_table(x, statistic, plain_statistic):
    frame = pd.DataFrame(x).add_prefix("x")
    return frame, partial(ours, statistic=statistic), partial(plain, x, plain_statistic)


def spearman(pairs):
    ranks = stats.rankdata(pairs, axis=1)
    return stats.pearsonr(ranks[..., 0], ranks[..., 1], axis=1).statistic


def ratings():
    return RNG.integers(1, 6, 10**5).astype(float)


JOBS = {
    "mean in each of 10,000 groups of 50": partial(groups, mean),
    "median in each of 10,000 groups of 50": partial(groups, median),
    "mean over a million clusters with text labels": clusters,
    "mean over 10,000 strata of 10": strata,
    "means of 1,000 columns of 1,000 rows": components,
    "10,000 calls on 30 rows": tiny_calls,
    "mean of 100,000 ratings from 1 to 5": lambda: one_table(ratings(), "mean", mean),
    "median of 100,000 ratings": lambda: one_table(ratings(), "median", median),
    "trimmed mean of 100,000 rows": lambda: one_table(
        RNG.gamma(2, size=10**5), bw.stats.trimmed_mean(0.1), partial(stats.trim_mean, proportiontocut=0.1, axis=1)
    ),
    "Spearman's correlation of 10,000 rows": lambda: one_table(RNG.gamma(2, size=(10**4, 2)), "spearman", spearman),
}  # fmt: skip


def main(part=""):
    print("| job, B = 999 | pandas | Polars | NumPy loop | gain | default interval |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name in (name for name in JOBS if part in name):
        data, call, peer = JOBS[name]()
        forms = [data, pl.from_pandas(data)] if isinstance(data, pd.DataFrame) else [data]
        call(data[:100] if "groups" not in name else data[data.store == "store 1"])  # compile
        own, loop = [timed(partial(call, form))[0] for form in forms], timed(peer)[0]
        default = timed(partial(call, data, method="auto"))[0] if len(forms) > 1 else None
        cells = [*(own + [None])[:2], loop]
        print(
            name, *(f"{each:.3f}" for each in [*own, loop, loop / own[0], default or 0]), flush=True
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
