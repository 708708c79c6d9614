"""Tasks on threads, with BLAS kept from starting threads of its own in each."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from sys import modules
from typing import Any, TypeVar

Result = TypeVar("Result")


@lru_cache(1)
def _libraries(_n_modules: int) -> Any:
    """Finding them takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SingleBlas:
    """The limit holds for the whole process, so the last of overlapping runs lifts it."""

    def __init__(self) -> None:
        self._lock, self._runs, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._runs:
                self._limit.enter_context(_libraries(len(modules)).limit(limits=1, user_api="blas"))
            self._runs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._runs -= 1
            if not self._runs:
                self._limit.close()


_single_blas = _SingleBlas()


def in_threads(
    function: Callable[..., Result], tasks: Iterable[Sequence[Any]], threads: int, ahead: int = 16
) -> Iterator[Result]:
    """``function(*task)`` for each task in order, with at most `ahead` pending for each thread.

    The caller only waits, so Ctrl-C reaches it at once; tasks in flight are abandoned.
    """
    if threads <= 1:
        yield from (function(*task) for task in tasks)
        return
    pool = ThreadPoolExecutor(threads, "bootwise")
    pending: deque[Future[Result]] = deque()
    try:
        with _single_blas:
            for task in tasks:
                pending.append(pool.submit(function, *task))
                if len(pending) >= ahead * threads:
                    pending[(len(pending) - 1) // 2].exception()  # wake once for many tasks
                    pending[0].exception()
                    while pending and pending[0].done():
                        yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
