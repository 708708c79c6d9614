"""Tasks in other processes, through whichever joblib backend is active."""

import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from bootwise.arrays import Array

_held = threading.local()  # the threads of one Dask worker each get a copy of their own


def backend_is_chosen() -> bool:
    """Whether the caller is inside a `joblib.parallel_config` that has several workers."""
    return "joblib" in sys.modules and sys.modules["joblib"].effective_n_jobs(None) > 1


def in_processes(
    function: Callable[..., Array], tasks: Iterable[Sequence[int]], n_jobs: int | None
) -> Iterator[Array]:
    """``function(*task)`` for each task in order. The function reaches each worker once."""
    import joblib

    parcel, token = _posted(_packed(function)), uuid.uuid4().int
    parallel = joblib.Parallel(n_jobs, return_as="generator", max_nbytes="16K")
    yield from parallel(joblib.delayed(_call)(parcel, token, *task) for task in tasks)


def _packed(function: Callable[..., Array]) -> Array:
    """As an array, which joblib puts in shared memory instead of into every task."""
    import cloudpickle

    try:
        return np.frombuffer(cloudpickle.dumps(function), np.uint8)
    except Exception as error:  # each object that cannot be pickled has its own way to say so
        raise TypeError(
            f"The statistic cannot be sent to other processes ({error}). Open files, locks and "
            "connections inside the function instead of outside it, or pass n_jobs=1."
        ) from error


def _posted(parcel: Array) -> Any:
    """On Dask, the result of a task: what joblib would scatter is lost with its worker."""
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return parcel
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        return client.submit(np.asarray, parcel, key=f"bootwise-job-{uuid.uuid4().hex}")


def _call(parcel: Array, token: int, *task: int) -> Array:
    import cloudpickle

    if getattr(_held, "token", None) != token:
        # Until glibc has freed one large block, it hands each resample's arrays back to the
        # system, and faulting them in again can double a new worker's time.
        np.empty(2**24, np.uint8)
        _held.function, _held.token = cloudpickle.loads(parcel.data), token
    return _held.function(*task)
