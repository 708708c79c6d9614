"""Time the block bootstrap beside arch, and the wild cluster test beside wildboottest.

Usage: python benchmarks/dependent_speed.py [blocks|wild]

One thread, CPU time, public calls, the same job in the same run, best of several.
"""

from timing import timed  # isort: skip

import math
import sys
import warnings
from functools import partial

import numpy as np
from arch import bootstrap as arch
from dependent_coverage import arma
from speed import check_agreement
from statsmodels.api import OLS
from wildboottest.wildboottest import wildboottest

import bootwise as bw

BUDGET = 1.0  # seconds of repeats for each entrant
SERIES = [(200, 0.8, 9999), *((10**4, ar, 9999) for ar in (0.8, 0.1, 0.02, 0)), (10**6, 0.8, 199)]
SCHEMES = {
    "circular": (bw.schemes.Blocks(), arch.CircularBlockBootstrap),
    "moving": (bw.schemes.Blocks(kind="moving"), arch.MovingBlockBootstrap),
    "stationary": (bw.schemes.Stationary(), arch.StationaryBootstrap),
}
PANELS = [(108, 3, 27), (10**4, 10, 50), (10**4, 10, 200), (10**5, 10, 50), (10**6, 5, 20)]


def ours(x, kind, method, count):
    result = bw.bootstrap(x, "mean", scheme=SCHEMES[kind][0], n_resamples=count, rng=1, n_jobs=1)
    return result.confidence_interval(method=method)


def with_arch(x, kind, length, count):
    sampler = SCHEMES[kind][1](length, x, seed=1)
    return sampler.conf_int(np.mean, count, method="percentile").ravel()


def blocks():
    """Ours includes choosing the length; arch is handed it."""
    print("| blocks | n | length | B | arch | percentile | default |")
    print("| --- | --: | --: | --: | --: | --: | --: |")
    for kind in SCHEMES:
        ours(arma(50, np.random.default_rng(0)), kind, "auto", 99)
        for n, ar, count in SERIES:
            x = arma(n, np.random.default_rng(n), ar)
            lengths = bw.schemes.block_lengths(x)
            length = lengths.stationary if kind == "stationary" else round(lengths.circular)
            peer, peer_answer = timed(partial(with_arch, x, kind, length, count), BUDGET)
            (own, answer), (default, _) = (
                timed(partial(ours, x, kind, method, count), BUDGET / 2)
                for method in ("percentile", "auto")
            )
            check_agreement(answer, peer_answer, count)
            cells = " | ".join(beside(each, peer) for each in (own, default))
            print(f"| {kind} | {n:,} | {length:.0f} | {count} | {peer * 1e3:,.0f} ms | {cells} |")


def beside(own, peer):
    return f"{own * 1e3:,.{int(own < 0.1)}f} ms, {peer / own:,.1f}x"


def panel(n, k, clusters):
    rng = np.random.default_rng(n + clusters)
    cluster = rng.integers(clusters, size=n)
    x = rng.standard_normal((n, k)) + rng.standard_normal((clusters, k))[cluster]
    x[:, 0] = 1
    return x, rng.standard_normal(n) + rng.standard_normal(clusters)[cluster], cluster


def our_test(x, y, cluster, with_interval):
    test = bw.wild_cluster_test(x, y, 1, cluster=cluster, rng=1, n_jobs=1)
    return test.pvalue(), test.confidence_interval() if with_interval else None


def with_wildboottest(model, cluster):
    found = wildboottest(model, 9999, cluster, "x1", seed=1, parallel=False, show=False)
    return found["p-value"].item()


def wild():
    """wildboottest is handed its model ready made, and gives no interval."""
    print("\n| n | columns | clusters | wildboottest | p-value | with its interval |")
    print("| --: | --: | --: | --: | --: | --: |")
    x, y, cluster = panel(*PANELS[0])
    our_test(x, y, cluster, True), with_wildboottest(OLS(y, x), cluster)
    for n, k, clusters in PANELS:
        x, y, cluster = panel(n, k, clusters)
        peer, peer_p = timed(partial(with_wildboottest, OLS(y, x), cluster), 2 * BUDGET)
        (own, (p, _)), (both, _) = (
            timed(partial(our_test, x, y, cluster, each), BUDGET) for each in (False, True)
        )
        if abs(p - peer_p) > 4 * math.sqrt(2 * p * (1 - p) / 9999):
            print(f"disagreement: {p} against {peer_p}", file=sys.stderr)
        cells = " | ".join(beside(each, peer) for each in (own, both))
        print(f"| {n:,} | {k} | {clusters} | {peer * 1e3:,.0f} ms | {cells} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ("blocks", "wild"):
        {"blocks": blocks, "wild": wild}[name]()
