"""What the model benchmarks share. Import it first: it holds every library to one thread."""

import os
import time

for _name in ("OPENBLAS", "OMP", "NUMBA"):
    os.environ[f"{_name}_NUM_THREADS"] = "1"


def best_time(call, repeats=3):
    """The least CPU time of several calls, and the answer."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        answer = call()
        times.append(time.process_time() - start)
    return min(times), answer


def print_header(*titles, text_columns=1):
    print_row(*titles)
    print_row(*["---"] * text_columns, *["--:"] * (len(titles) - text_columns))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
