"""A/B tests from an event table: how often A/A tests reject, and the time for a large one.

Usage: python benchmarks/experiments.py size [trials]
       python benchmarks/experiments.py speed
"""

from timing import print_row, wall_seconds  # isort: skip

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd

import bootwise as bw

METRICS = {
    "revenue per user": ("mean", {"columns": "revenue", "per_cluster": "sum"}),
    "conversion per user": ("mean", {"columns": "bought", "per_cluster": "any"}),
    "clicks over views": ("ratio", {"columns": ["clicks", "views"]}),
    "95th percentile of latency": (bw.stats.quantile(0.95), {"columns": "ms"}),
}
PER_EVENT = {
    "revenue": ("mean", "revenue"),
    "rate": ("ratio", ["clicks", "views"]),
    "latency": (bw.stats.quantile(0.95), "ms"),
}


def events(rng, users, arms=2, each=4):
    """Users differ in activity, appetite and speed; about one in ten buys. No arm has an effect."""
    user = rng.permutation(np.repeat(np.arange(users), rng.geometric(1 / each, users)))
    appetite, slowness = rng.beta(1, 4, users)[user], rng.normal(0, 0.4, users)[user]
    views, bought = 1 + rng.poisson(3, len(user)), rng.random(len(user)) < appetite * 0.55 / each
    return pd.DataFrame(
        {
            "user": user,
            "arm": np.array(list("ABCD"))[rng.integers(arms, size=users)][user],
            "bought": bought,
            "revenue": bought * rng.lognormal(3, 1, len(user)).round(2),
            "views": views,
            "clicks": rng.binomial(views, appetite),
            "ms": rng.lognormal(5 + slowness, 0.5).round(1),
        }
    )


def by_user(table, statistic, **options):
    return bw.bootstrap(table, statistic, by="arm", cluster="user", **options)


def rejections(name, users, trials):
    """How often the 95% interval leaves out 0, for the difference and for the lift."""
    rng, found = np.random.default_rng(crc32(f"{name}{users}".encode())), []
    arms, (statistic, options) = (2, METRICS[name]) if name in METRICS else (3, (PER_EVENT, {}))
    for _ in range(trials):
        table = events(rng, arms * users, arms)
        result = by_user(table, statistic, **options, n_resamples=999, rng=rng, n_jobs=1)
        changes = (result.contrast("A", relative=each) for each in (False, True))
        intervals = (each.confidence_interval(simultaneous=arms > 2) for each in changes)
        found.append([((low > 0) | (high < 0)).any() for low, high in intervals])
    return np.mean(found, axis=0)


def size(trials=2000):
    print("| metric | users in an arm | difference | lift |\n| --- | --: | --: | --: |")
    for name in [*METRICS, "any of 3 metrics in 3 arms, simultaneous"]:
        for users in (150, 1000):
            shares = " | ".join(f"{each:.1%}" for each in rejections(name, users, int(trials)))
            print(f"| {name} | {users:,} | {shares} |", flush=True)


def speed():
    """Wall time on all cores, for ten million events from a million users, at B = 9999."""
    table = events(np.random.default_rng(0), 10**6, each=10)

    def lift(statistic, options):
        return by_user(table, statistic, **options).contrast("A", relative=True).summary(null=0)

    for name, metric in METRICS.items():
        print_row(name, f"{wall_seconds(partial(lift, *metric)):.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder, "events.parquet"))
        flags = (
            "--columns revenue --by arm --cluster user --per-cluster sum --baseline A --relative"
        )
        command = [sys.executable, "-m", "bootwise", "interval", path, *flags.split()]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        print_row("revenue per user, by the command", f"{wall_seconds(run):.1f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"size": size, "speed": speed}[sys.argv[1]](*sys.argv[2:])
