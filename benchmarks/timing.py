"""What the benchmarks share. Import it first: it holds every library to one thread."""

import os
import time
import tracemalloc

USUAL_ENVIRONMENT = dict(os.environ)  # for a process that is timed as a user would run it
for _name in ("OPENBLAS", "OMP", "NUMBA", "RAYON"):
    os.environ[f"{_name}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"


def cpu_time():
    """Of this process, and of those that it has run."""
    return time.process_time() + sum(os.times()[2:4])


def timed(call, budget=0.25, *, repeats=None, clock=cpu_time):
    """The least time of `repeats` calls, or else of as many as fit the budget, and the answer."""
    times = []
    while len(times) < repeats if repeats else sum(times) < budget:
        start = clock()
        answer = call()
        times.append(clock() - start)
    return min(times), answer


def wall_seconds(call, repeats=1):
    return timed(call, repeats=repeats, clock=time.perf_counter)[0]


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def print_header(*titles, text_columns=1):
    print_row(*titles)
    print_row(*["---"] * text_columns, *["--:"] * (len(titles) - text_columns))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
