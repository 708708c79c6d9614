"""Streaming against loading, and two workers against one.

python benchmarks/scale.py stream [ROWS] [CASE ...]    the command on a file that it writes
python benchmarks/scale.py workers                     needs two idle cores
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bootwise as bw

CASES = {
    "by": ("parquet", "--columns revenue --by arm"),
    "conversion": ("parquet", "--columns bought --by arm"),
    "quantile": ("parquet", "--columns revenue --stat quantile:0.9"),
    "cluster": ("parquet", "--columns revenue --by arm --cluster user"),
    "csv": ("csv", "--columns revenue --by arm"),
}
EVENTS = """COPY (
    SELECT user, if(user % 2, 'treatment', 'control') AS arm, random() < 0.05 AS bought,
        round(-20 * ln(1 - random()), 6) AS revenue
    FROM (SELECT (random() * {rows} / 10)::BIGINT AS user FROM range({rows}))
) TO '{path}'"""


def cost(*arguments):
    """CPU seconds and peak megabytes of one process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert not process.returncode
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def write_events(path, rows):
    # In a process of its own, since a child's peak memory starts from its parent's.
    cost("-c", f"import duckdb; duckdb.sql({EVENTS.format(rows=rows, path=path)!r})")


def stream(rows="5e6", *cases):
    print(f"| {int(float(rows)):,} rows, B = 999 | streamed | loaded |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        for case in cases or CASES:
            kind, options = CASES[case]
            if not (path := Path(folder, f"events.{kind}")).exists():
                write_events(path, int(float(rows)))
            command = ["-m", "bootwise", "interval", path, "--resamples", 999, *options.split()]
            costs = (cost(*command, mode) for mode in ("--stream", "--no-stream"))
            cells = " | ".join(f"{seconds:.0f} s, {peak:,.0f} MB" for seconds, peak in costs)
            print(f"| {kind}: `{options}` | {cells} |", flush=True)


def workers():
    rng = np.random.default_rng(0)
    x, design = rng.lognormal(size=10**6), rng.normal(size=(20_000, 10))
    model = bw.fit((design, rng.random(20_000) < 1 / (1 + np.exp(design[:, 0]))), family="binomial")
    root = rng.choice(list("ACGT"), 5000)
    mutated = (np.where(rng.random(5000) < 0.1, rng.permutation(root), root) for _ in range(100))
    sequences = {f"s{n}": "".join(own) for n, own in enumerate(mutated)}
    jobs = {
        "mean of 1,000,000 rows": lambda **how: bw.bootstrap(x, "mean", n_resamples=2000, **how),
        "logistic model, 20,000 by 10": lambda **how: model.bootstrap(n_resamples=1000, **how),
        "tree of 100 sequences": lambda **how: bw.trees.support(sequences, n_resamples=2000, **how),
        "a function of 200,000 rows": lambda **how: bw.bootstrap(
            x[:200_000], lambda own: np.sort(own)[::7].std(), n_resamples=3000, **how
        ),
    }
    print("| Job | one | two | gain | CPU time of two over one |\n| --- | --- | --- | --- | --- |")
    for title, job in jobs.items():
        (one, one_cpu), (two, two_cpu) = (min(timed(job, n) for _ in range(2)) for n in (1, 2))
        print(
            f"| {title} | {one:.2f} s | {two:.2f} s | {one / two:.2f} | {two_cpu / one_cpu:.2f} |"
        )


def timed(job, n_jobs):
    wall, cpu = time.perf_counter(), time.process_time()
    job(rng=1, n_jobs=n_jobs)
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    for name in sys.argv[1:2] or ["stream", "workers"]:
        {"stream": stream, "workers": workers}[name](*sys.argv[2:])
