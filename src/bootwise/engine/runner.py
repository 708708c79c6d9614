"""Run numbered resamples in batches, on threads where that helps."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Integral

from bootwise.arrays import Floats
from bootwise.engine import machine
from bootwise.engine.progress import Progress

_WORTH_THREADS = 5_000_000  # draws; about 2 ms, ten times the cost of starting a pool
_WORTH_A_HANDOVER = 200_000  # draws in a batch; smaller ones mostly wait for the GIL
_THREAD_MEMORY = 2**29  # bytes, over all threads, unless the user names a number of threads


@dataclass(frozen=True)
class Work:
    """Put compute(start, stop) into out[..., start:stop], from `first` to the end of `out`."""

    compute: Callable[[int, int], Floats]
    out: Floats
    width: int
    first: int = 0
    cost: int = 0  # draws for each resample, if it is compiled and threads can share it
    loops: bool = False
    noun: str = "resample"

    def batches(self) -> Iterator[tuple["Work", int, int]]:
        start, end = self.first, self.out.shape[-1]
        # A Python function may take seconds a call: start small, so that progress shows early.
        most = min(self.width, max(16, end // 100)) if self.loops else self.width
        width = 1 if self.loops else most
        while start < end:
            stop = min(end, (start // width + 1) * width)
            yield self, start, stop
            start, width = stop, min(most, 2 * width)

    def fill(self, start: int, stop: int) -> int:
        try:
            self.out[..., start:stop] = self.compute(start, stop)
        except Exception as error:
            error.add_note(f"bootwise: raised on {self.noun} {self._culprit(start, stop)}")
            raise
        return stop - start

    def _culprit(self, start: int, stop: int) -> str:
        for number in range(start, stop - 1):
            try:
                self.compute(number, number + 1)
            except Exception:
                return str(number)
        return str(stop - 1)


@dataclass(frozen=True)
class Runner:
    n_jobs: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(f"n_jobs must be a number of threads, or -1 for all: {self.n_jobs!r}.")

    def run(self, works: Sequence[Work]) -> None:
        total = sum(work.out.shape[-1] - work.first for work in works)
        progress = Progress(total, self.progress, f"{works[0].noun}s")
        batches = (batch for work in works for batch in work.batches())
        threads = self._threads(works)
        try:
            done = _in_threads(batches, threads) if threads > 1 else _in_turn(batches)
            for count in done:
                progress.advance(count)
        finally:
            progress.close()

    def _threads(self, works: Sequence[Work]) -> int:
        if self.n_jobs == 1 or not all(work.cost for work in works):
            return 1
        if self.n_jobs is not None:
            return self.n_jobs if self.n_jobs > 0 else machine.cores() + 1 + self.n_jobs
        counts = [work.out.shape[-1] - work.first for work in works]
        draws = sum(work.cost * count for work, count in zip(works, counts, strict=True))
        if draws < max(_WORTH_THREADS, _WORTH_A_HANDOVER * len(works)):
            return 1
        batch_bytes = max(work.cost * work.width for work in works)
        return min(machine.cores(), max(2, _THREAD_MEMORY // batch_bytes))


def _in_turn(batches: Iterable[tuple[Work, int, int]]) -> Iterator[int]:
    return (work.fill(start, stop) for work, start, stop in batches)


def _in_threads(batches: Iterable[tuple[Work, int, int]], threads: int) -> Iterator[int]:
    """The caller only waits, so Ctrl-C reaches it at once; batches in flight are abandoned."""
    pool = ThreadPoolExecutor(threads, "bootwise")
    pending: deque[Future[int]] = deque()
    try:
        for work, start, stop in batches:
            pending.append(pool.submit(work.fill, start, stop))
            if len(pending) >= 16 * threads:
                pending[len(pending) // 2].exception()  # wake once for many batches
                while pending and pending[0].done():
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
