"""How often 95% intervals hold the truth: bootwise's default beside SciPy's, on the same samples.

Usage: python benchmarks/coverage_study.py [trials]

It writes every cell to benchmarks/coverage.csv and prints the summary. An interval that is NaN,
or refused, counts as a miss.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from zlib import crc32

import numpy as np
import pandas as pd
from coverage_settings import SETTINGS
from scipy import stats

import bootwise as bw

RESAMPLES = 999
NO_INTERVAL = (np.nan, np.nan)


def ours(case, rng):
    """The default, and plain BCa for the widths."""
    try:
        result = bw.bootstrap(
            case.data, case.statistic, n_resamples=RESAMPLES, rng=rng, n_jobs=1, **case.options
        )
        result = result.contrast(**case.contrast)[1] if case.contrast else result
    except ValueError:
        return NO_INTERVAL, NO_INTERVAL
    return result.confidence_interval(), result.confidence_interval(method="bca")


def scipys(case, rng):
    options = {"paired": case.scipy_paired, "n_resamples": RESAMPLES, "rng": rng}
    return stats.bootstrap(case.scipy_data, case.scipy_statistic, **options).confidence_interval


def cell(number, size, trials, with_scipy=True):
    """A row for each method. The seed follows from the cell's name."""
    setting = SETTINGS[number]
    data_rng, own_rng, peer_rng = np.random.default_rng(
        crc32(f"{setting.name}{size}".encode())
    ).spawn(3)
    ends = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(trials):
            case = setting.draw(data_rng, size)
            ends.append(
                [*ours(case, own_rng), scipys(case, peer_rng) if with_scipy else NO_INTERVAL]
            )
        low, high = np.transpose(ends)
        widths = np.nanmedian(high - low, axis=1)
    return pd.DataFrame(
        {
            "group": setting.group,
            "setting": setting.name,
            "size": " x ".join(map(str, np.ravel(size))),
            "method": ["auto", "bca", "scipy"],
            "coverage": 100 * ((low <= setting.truth) & (setting.truth <= high)).mean(axis=1),
            "truth_below": 100 * (setting.truth < low).mean(axis=1),
            "truth_above": 100 * (setting.truth > high).mean(axis=1),
            "unbounded": 100 * np.isinf(high - low).mean(axis=1),
            "median_width": widths,
            "trials": trials,
        }
    )


def summarise(table):
    table = table.assign(distance=(table.coverage - 95).abs())
    print("| settings | cells | method | mean | worst | off 95 by | truth below | truth above |")
    print("| --- | --: | --- | --: | --: | --: | --: | --: |")
    added = table[~table.group.isin(["core", "quantile", "extra"])]
    for group, cells in [*table.groupby("group", sort=False), ("all added", added)]:
        for method in ("auto", "scipy"):
            own = cells[cells.method == method]
            figures = [
                own.coverage.mean(),
                own.coverage.min(),
                *own[["distance", "truth_below", "truth_above"]].mean(),
            ]
            print(
                f"| {group} | {len(own)} | {method} | {' | '.join(f'{x:.1f}' for x in figures)} |"
            )
    widths = table[table.group == "core"].pivot(
        index=["size", "setting"], columns="method", values="median_width"
    )
    print("\nMedian width of the default over BCa's, core settings:")
    print((widths.auto / widths.bca).groupby("size").agg(["mean", "max"]).round(2))


def main(trials):
    """The core settings carry the headline figure, and get five times the trials."""
    cells = [
        (number, size, trials * (5 if setting.group == "core" else 1))
        for number, setting in enumerate(SETTINGS)
        for size in setting.sizes
    ]
    with ProcessPoolExecutor() as pool:
        table = pd.concat(pool.map(cell, *zip(*cells, strict=True)))
    table.to_csv(Path(__file__).with_name("coverage.csv"), index=False, float_format="%.4g")
    summarise(table)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
