"""Time bootwise beside its peers: one thread, public calls, the same job in the same run.

Usage: python benchmarks/speed.py [largest n]
"""

from timing import timed  # isort: skip

import math
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import rapidstats
from arch.bootstrap import IIDBootstrap
from coverage_settings import PLAIN
from foostrap import foostrap
from scipy import stats

import bootwise as bw

RESAMPLES = {20: 9999, 150: 9999, 1000: 9999, 10**4: 9999, 10**5: 999, 10**6: 199, 10**7: 99}
STATISTICS = ("mean", "std", "ratio", "corr", "median")
FOOSTRAP_NAMES = {"corr": "pearson", "median": "quantile"}
MAX_QUADRATIC = 1000  # SciPy, arch and rapidstats take n² steps for BCa, and only fall behind


def sample(name, n):
    rng = np.random.default_rng(n)
    x = rng.lognormal(sigma=0.7, size=n)
    return (x, x + rng.gamma(2, size=n)) if name in ("ratio", "corr") else (x,)


def ours(data, name, method, count):
    result = bw.bootstrap(data, name, n_resamples=count, rng=1, n_jobs=1)
    return result.confidence_interval(method=method)


def with_scipy(data, name, method, count):
    batch = max(1, 100_000 // len(data[0]))  # its best setting: batches that stay in cache
    function = PLAIN.get(name, name)
    options = {"paired": len(data) > 1, "n_resamples": count, "batch": batch, "method": method}
    return stats.bootstrap(data, function, rng=1, **options).confidence_interval


def with_arch(data, name, method, count):
    function = partial(PLAIN[name], axis=0)
    return IIDBootstrap(*data, seed=1).conf_int(function, count, method).ravel()


def with_foostrap(data, name, method, count):
    table = data[0] if len(data) == 1 else np.array(data).T
    options = {"boot_samples": count, "ci_method": method.replace("bca", "BCa"), "parallel": False}
    return foostrap(table, statistic=FOOSTRAP_NAMES.get(name, name), random_state=1, **options).ci


def with_rapidstats(data, name, method, count):
    engine = rapidstats.Bootstrap(count, method=method.replace("bca", "BCa"), seed=1, n_jobs=1)
    return engine.mean(data[0])[::2]


def peers(name, n, method):
    found = {"foostrap": with_foostrap}
    if method == "percentile" or n <= MAX_QUADRATIC:
        found |= {"SciPy": with_scipy, "arch": with_arch}
        found |= {"rapidstats": with_rapidstats} if name == "mean" else {}
    return found


def fastest_peer(data, name, method, count):
    """A short heat picks the peers within 1.5x of the best; those then run the whole job."""
    entrants = peers(name, len(data[0]), method)
    if len(entrants) > 1 and len(data[0]) >= 10**4:
        short = max(4, 10**7 // len(data[0]))
        heat = {who: timed(partial(f, data, name, method, short))[0] for who, f in entrants.items()}
        entrants = {who: f for who, f in entrants.items() if heat[who] < 1.5 * min(heat.values())}
    runs = {who: timed(partial(f, data, name, method, count)) for who, f in entrants.items()}
    return min(runs.items(), key=lambda run: run[1][0])


def side_by_side(own, peer, peer_time):
    """Quick jobs take turns, so that a drift in the machine's speed reaches both."""
    if peer_time > 2:
        return timed(own)[0], peer_time
    return np.min([[timed(call, 0.05)[0] for call in (own, peer)] for _ in range(3)], axis=0)


def check_agreement(answer, peer_answer, count):
    """A limit's Monte Carlo error is near 0.7 widths / sqrt(B), and twice that under BCa."""
    allowed = (answer[1] - answer[0]) * (4 * math.sqrt(2) * 1.4 / math.sqrt(count) + 0.05)
    if not np.allclose(answer, peer_answer, rtol=0, atol=allowed):
        print(f"disagreement: {tuple(answer)} against {tuple(peer_answer)}", file=sys.stderr)


def built_ins(largest):
    for name in STATISTICS:  # compile, for us and for foostrap
        for method in ("percentile", "bca"):
            for call in (ours, with_foostrap):
                call(sample(name, 30), name, method, 99)
    print("| statistic | n | B | percentile | BCa | default, against BCa |")
    print("| --- | --: | --: | --- | --- | --- |")
    gains = {"percentile": [], "bca": [], "auto": []}
    for name in STATISTICS:
        for n, count in ((n, count) for n, count in RESAMPLES.items() if n <= largest):
            data, cells = sample(name, n), []
            for method, found in gains.items():
                if method != "auto":
                    who, (peer_time, peer_answer) = fastest_peer(data, name, method, count)
                    peer = partial(peers(name, n, method)[who], data, name, method, count)
                    check_agreement(ours(data, name, method, count), peer_answer, count)
                own = partial(ours, data, name, method, count)
                own_time, peer_time = side_by_side(own, peer, peer_time)
                found.append(peer_time / own_time)
                cells.append(
                    f"{own_time * 1e3:,.{1 + (own_time < 0.01)}f} ms, {found[-1]:,.1f}x {who}"
                )
            print(f"| {name} | {n:,} | {count} | {' | '.join(cells)} |", flush=True)
    both = gains["percentile"] + gains["bca"]
    for title, found in (("percentile and BCa", both), ("default", gains["auto"])):
        print(f"\n{title}: least {min(found):.1f}x, geometric mean {stats.gmean(found):.1f}x")


def functions(largest):
    def in_a_loop(x):
        return x.mean() / x.std()

    def vectorized(x, axis=-1):
        return x.mean(axis) / x.std(axis)

    print("\n| function | n | B | percentile | BCa |\n| --- | --: | --: | --- | --- |")
    for function in (in_a_loop, vectorized):
        for n, count in ((n, count) for n, count in RESAMPLES.items() if n <= min(largest, 10**6)):
            data, cells = sample("mean", n), []
            for method in ("percentile", "bca"):
                if method == "bca" and n > 10**4:
                    cells.append("SciPy takes n² steps")
                    continue
                calls = [partial(f, data, function, method, count) for f in (ours, with_scipy)]
                own, peer = side_by_side(*calls, timed(calls[1])[0])
                cells.append(f"{own * 1e3:,.1f} ms, {peer / own:.1f}x")
            print(f"| {function.__name__} | {n:,} | {count} | {' | '.join(cells)} |", flush=True)


def interfaces():
    import polars as pl

    print("\n| mean, default interval | n = 20 | n = 100,000 |\n| --- | --: | --: |")
    kinds = {"list": list, "array": np.asarray, "pandas": pd.Series, "Polars": pl.Series}
    for kind, convert in kinds.items():
        calls = (
            partial(ours, convert(sample("mean", n)[0]), "mean", "auto", RESAMPLES[n])
            for n in (20, 10**5)
        )
        print(f"| {kind} | {' | '.join(f'{timed(call)[0] * 1e3:.2f} ms' for call in calls)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    limit = float(sys.argv[1]) if len(sys.argv) > 1 else math.inf
    built_ins(limit)
    functions(limit)
    interfaces()
