"""Threads, forks, and machines that are short of something."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bootwise as bw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and forks")

CD4 = str(bw.datasets.path("cd4"))
X = np.random.default_rng(0).gamma(3, size=(300, 6))
SEEDED = {"n_resamples": 500, "rng": 1, "n_jobs": 2}
CALLS = {
    "std": lambda: bw.bootstrap(X[:100], "std", **SEEDED),
    "function": lambda: bw.bootstrap(
        X[:, 0], lambda x: x.std() / x.mean(), **SEEDED | {"n_jobs": 1}
    ),
    "posterior": lambda: bw.bayesian_bootstrap(X, "median", **SEEDED),
    "curve": lambda: bw.bootstrap(X[:, :2], bw.curves.smoothing_spline(4, [2, 3]), **SEEDED),
    "model": lambda: bw.fit((X[:, 1:3], X[:, 0]), family="gamma").bootstrap(**SEEDED),
    "tree": lambda: bw.trees.cluster_support(X, **SEEDED),
}


def printed(name):
    return str(CALLS[name]())


def run(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True, **options
    )


def test_calls_from_several_threads():
    expected = list(map(printed, CALLS))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(printed, [*CALLS] * 4)) == expected * 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_after_a_fork():
    expected = list(map(printed, CALLS))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(printed, CALLS).get(timeout=120) == expected


def test_an_install_with_nowhere_to_write(tmp_path):
    """A file stands where each cache folder would go, which stops even the superuser."""
    package = tmp_path / "bootwise"
    shutil.copytree(Path(bw.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = str(package / "__pycache__" / "home")
    env = {"PYTHONPATH": str(tmp_path), "HOME": nowhere, "XDG_CACHE_HOME": nowhere}
    done = run("-m", "bootwise", "interval", CD4, env=env, stdout=subprocess.PIPE)
    assert "Compiling" in done.stderr
    assert "baseline" in done.stdout


def test_a_full_disk_under_standard_output():
    with Path("/dev/full").open("w") as full:
        done = run("-m", "bootwise", "interval", CD4, stdout=full)
    assert done.returncode == 1
    assert done.stderr.endswith("Error: No space left on device. The output is not complete.\n")


def test_a_picture_that_does_not_fit_leaves_the_old_one(tmp_path):
    import resource

    picture = tmp_path / "cd4.png"
    arguments = "-m", "bootwise", "interval", CD4, "--plot", picture
    run(*arguments, check=True, stdout=subprocess.DEVNULL)
    old = picture.read_bytes()
    done = run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
    assert done.returncode == 2
    assert "Cannot write" in done.stderr
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [old]


PAST_THE_LIMITS = """
import resource, numpy as np, pytest, bootwise as bw
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
x, many = np.arange(9.0), np.arange(100_000)
for call, message in [
    (lambda: bw.bootstrap(x, "mean", n_resamples=10**9), "GB of memory"),
    (lambda: bw.bootstrap(many, "mean", by=many // 2), "GB of memory"),
    (lambda: bw.bootstrap(x, lambda x: x[0], frequencies=np.full(9, 10**9)), "100,000,000"),
    (lambda: bw.bootstrap(many, "mean", by=many % 5000, cluster=many // 2), "100,000,000"),
    (lambda: bw.curves.smoothing_spline(grid=many), "10,000 points"),
    (lambda: bw.trees.support({f"t{i}": "ACGT" for i in many}), "5,000"),
    (lambda: bw.fit({"y": many / 7, "g": many // 2}, "y ~ C(g)"), "300"),
]:
    with pytest.raises(ValueError, match=message):
        call()
"""


def test_input_past_a_limit_is_refused_under_a_memory_cap():
    done = run("-c", PAST_THE_LIMITS, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert done.returncode == 0, done.stderr
