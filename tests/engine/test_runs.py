"""Seeds, threads, progress and interruption."""

import io
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import boot, job_of

import bootwise as bw
from bootwise.engine import machine, progress
from bootwise.engine.runner import Runner

X = np.random.default_rng(0).normal(size=2000)


@pytest.mark.parametrize(
    "rng",
    [None, np.random.default_rng(1), np.random.RandomState(1), np.random.SeedSequence(1), 2**70],
)
def test_the_seed_replays_a_run(rng):
    result = bw.bootstrap(X, "mean", n_resamples=20, rng=rng)
    again = bw.bootstrap(X, "mean", n_resamples=20, rng=result.seed)
    assert np.array_equal(result.replicates, again.replicates)


def test_fresh_seeds_differ_and_global_state_is_untouched():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert len({bw.bootstrap(X, "median", n_resamples=20).seed for _ in range(3)}) == 3
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_groups_have_independent_streams():
    result = boot(np.tile(X[:50], 2), "mean", by=np.repeat([0, 1], 50))
    assert abs(np.corrcoef(result.replicates.T)[0, 1]) < 4 / np.sqrt(9999)


@pytest.mark.parametrize(
    ("n", "statistic", "threads"), [(20, "mean", 1), (2000, "mean", 4), (2000, lambda x: x[0], 1)]
)
def test_threads_start_only_where_they_gain(monkeypatch, n, statistic, threads):
    monkeypatch.setattr(machine, "cores", lambda: 4)
    work = job_of(X[:n], statistic).replication(np.empty((1, 9999)), 0)
    assert Runner()._threads([work]) == threads


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "patience", "wanted", "shown"),
    [
        (Terminal, 0, None, True),
        (Terminal, 60, None, False),
        (io.StringIO, 0, None, False),
        (io.StringIO, 60, True, True),
        (Terminal, 0, False, False),
    ],
)
def test_the_bar_appears_on_a_terminal_once_a_run_is_long(
    monkeypatch, stream, patience, wanted, shown
):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    boot(X, "mean", progress=wanted)
    assert ("resamples" in sys.stderr.getvalue()) == shown


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_run_of_hours(n_jobs):
    script = (
        "import signal, numpy as np, bootwise as bw\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "x = np.arange(1e6); bw.bootstrap(x, 'mean', n_resamples=9); print(flush=True)\n"
        f"bw.bootstrap(x, 'mean', n_resamples=10**7, n_jobs={n_jobs})"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
