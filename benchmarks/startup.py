"""What a whole process costs: importing, the first run, the command, memory, and Ctrl-C."""

from timing import USUAL_ENVIRONMENT, wall_seconds  # isort: skip

import signal
import subprocess
import sys
import tempfile
import time
from functools import partial

import bootwise as bw

CD4 = str(bw.datasets.path("cd4"))
COMMAND = ["-m", "bootwise", "interval", CD4, "--stat", "corr", "--level", "0.9", "--method", "bca"]
SCRIPT = f"""
import pandas, scipy.stats
frame = pandas.read_csv({CD4!r})
corr = lambda x, y, axis: scipy.stats.pearsonr(x, y, axis=axis).statistic
data = frame.baseline, frame.oneyear
print(scipy.stats.bootstrap(data, corr, paired=True, confidence_level=0.9).confidence_interval)
"""
LARGE = """
import resource, sys, time, numpy as np, bootwise as bw
bw.bootstrap(np.arange(9999.0), "mean", n_resamples=99).confidence_interval(0.5, "bca")
x = np.random.default_rng(0).lognormal(size=int(sys.argv[1]))
start = time.process_time()
bw.bootstrap(x, "mean", n_resamples=999).confidence_interval(method="bca")
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
print(f"{time.process_time() - start:.2f} CPU s, {peak:.0f} MB")
"""
ENDLESS = """
import signal, numpy as np, bootwise as bw
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=(10**7, 2))
bw.bootstrap(x, "corr", n_resamples=9); print(flush=True); bw.bootstrap(x, "corr")
"""


def seconds(arguments, repeats=7, **environment):
    command, environment = [sys.executable, *arguments], USUAL_ENVIRONMENT | environment
    run = partial(subprocess.run, command, check=True, capture_output=True, env=environment)
    return wall_seconds(run, repeats)


def seconds_to_stop():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], **pipes) as process:
        process.stdout.readline()
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        return wall_seconds(process.wait)


if __name__ == "__main__":
    for module in ("numpy", "bootwise"):
        print(f"import {module}: {seconds(['-c', f'import {module}']):.3f} s")
    with tempfile.TemporaryDirectory() as empty:
        print(f"the command, first run: {seconds(COMMAND, 1, NUMBA_CACHE_DIR=empty):.1f} s")
    print(f"the command, compiled: {seconds(COMMAND):.2f} s")
    print(f"a pandas and SciPy script: {seconds(['-c', SCRIPT]):.2f} s")
    for n in (10**5, 10**6, 10**7):
        answer = subprocess.check_output([sys.executable, "-c", LARGE, str(n)], text=True)
        print(f"BCa of a mean, n = {n:,}, B = 999: {answer.strip()}")
    print(f"Ctrl-C to exit, ten million rows: {seconds_to_stop():.2f} s")
