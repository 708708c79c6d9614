"""Import this first: it holds every library to one thread, and times calls."""

import os
import time
import tracemalloc

for _name in ("OPENBLAS", "OMP", "NUMBA", "RAYON"):
    os.environ[f"{_name}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"


def timed(call, budget=0.25):
    """The least CPU time over as many calls as fit the budget, and the answer."""
    times = []
    while sum(times) < budget:
        start = time.process_time()
        answer = call()
        times.append(time.process_time() - start)
    return min(times), answer


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
