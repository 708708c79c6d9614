"""Other processes and a Dask cluster give the replicates that one thread gives."""

import os
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import threadpoolctl
from scipy import stats
from scipy.cluster.hierarchy import linkage
from support import boot, quiet

import bootwise as bw
from bootwise.engine import runner
from bootwise.engine.threads import in_threads

RNG = np.random.default_rng(0)
X = RNG.lognormal(size=300)
FRAME = pd.DataFrame({"x": X, "y": RNG.normal(size=300), "arm": ["a", "b"] * 150})
USERS = np.arange(300) // 3
SEQUENCES = {name: "".join(RNG.choice(list("AAAACGT"), 60)) for name in "abcde"}


@pytest.fixture
def eager(monkeypatch):
    """Every batch but the first leaves this process."""
    monkeypatch.setattr(runner, "_TRIAL", 0)
    monkeypatch.setattr(runner, "_WORTH_PROCESSES", 0)


@pytest.fixture(params=["loky", "dask"])
def backend(request, eager):
    own = {"n_jobs": 2}
    if request.param == "dask":
        own = {"client": request.getfixturevalue("local_cluster")}
    with joblib.parallel_config(request.param, **own):
        yield


def summary(data, statistic, n_resamples=40, **options):
    result = boot(data, statistic, n_resamples=n_resamples, **options)
    return np.append(result.replicates, tuple(result.confidence_interval(0.5)))


def support(**options):
    def builder(distances, names):
        return linkage(distances[np.triu_indices(len(names), 1)], "average")

    tree = bw.trees.support(SEQUENCES, distance="p", builder=builder, rng=1, **options)
    return np.array(list(tree.splits.values()))


def coefficients(**options):
    family = bw.families.Custom(stats.t, df=4)
    return bw.fit(FRAME, "x ~ y", family=family).bootstrap(rng=1, **options).replicates


JOBS = {
    "array": lambda **how: summary(X[:30], lambda x: x.mean() / x.std(), **how),
    "pandas": lambda **how: summary(FRAME[:40], lambda d: d.x.corr(d.y), by="arm", **how),
    "polars": lambda **how: summary(
        pl.from_pandas(FRAME)[:60], lambda d: d["x"].mean(), cluster=USERS[:60], **how
    ),
    "blocks": lambda **how: summary(X, lambda x: x.std(), scheme=bw.schemes.Blocks(20), **how),
    "parametric": lambda **how: summary(
        X[:20], lambda x: x.std(), scheme=bw.schemes.Parametric("normal"), **how
    ),
    "built-in": lambda **how: summary(X, "std", n_resamples=4000, **how),
    "model": lambda **how: coefficients(n_resamples=20, **how),
    "tree": lambda **how: support(n_resamples=40, **how),
}


@quiet
@pytest.mark.parametrize("job", JOBS)
def test_every_backend_gives_the_same_result(backend, job):
    assert np.array_equal(JOBS[job](), JOBS[job](n_jobs=1))


@quiet
def test_data_reach_each_worker_once(backend):
    class Arrival:
        """Numbers its copies."""

        def __init__(self):
            self.copy = 0

        def __setstate__(self, _):
            self.copy = int.from_bytes(os.urandom(6))

        def __call__(self, x):
            return self.copy

    copies = boot(np.arange(9999.0), Arrival(), n_resamples=200).replicates
    assert copies[0] == 0
    assert copies[1:].all()
    assert len(set(copies[1:])) <= 2


@quiet
@pytest.mark.parametrize(("n_jobs", "leaves"), [(None, False), (1, False), (2, True)])
def test_processes_start_only_on_request(eager, n_jobs, leaves):
    result = boot(X, lambda x: os.getpid(), n_resamples=20, n_jobs=n_jobs)
    assert (result.replicates != os.getpid()).any() == leaves


@quiet
def test_a_short_job_starts_no_process():
    assert (
        boot(X, lambda x: os.getpid(), n_resamples=20, n_jobs=2).replicates == os.getpid()
    ).all()


def test_a_killed_worker_changes_nothing(local_cluster, eager, kill_a_worker):
    kill, marker = kill_a_worker

    def spread(x):
        kill()
        return x.std()

    with joblib.parallel_config("dask", client=local_cluster):
        found = boot(X, spread, n_resamples=100).replicates
    assert marker.exists()
    assert np.array_equal(found, boot(X, spread, n_resamples=100).replicates)


def test_an_error_in_a_worker_names_its_resample(backend):
    means = boot(X, lambda x: x.sum(), n_resamples=30).replicates
    with pytest.raises(ZeroDivisionError) as raised:
        boot(X, lambda x: 1 / int(x.sum() != means[21]), n_resamples=30)
    assert "bootwise: raised on resample 21" in raised.value.__notes__


def test_what_cannot_travel_is_refused(eager):
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be sent to other processes.*n_jobs=1"):
        boot(X, lambda x: x.mean() + lock.locked(), n_jobs=2)


def test_blas_has_one_thread_inside_ours():
    def blas_threads():
        found = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        return {each["num_threads"] for each in found}

    with threadpoolctl.threadpool_limits(2, "blas"):
        assert list(in_threads(blas_threads, [(), ()], 2)) == [{1}, {1}]
        assert blas_threads() == {2}
