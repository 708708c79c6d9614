"""Run numbered resamples in batches, on threads or processes where that helps."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine import machine
from bootwise.engine.processes import backend_is_chosen, in_processes
from bootwise.engine.progress import Progress
from bootwise.engine.threads import in_threads

_WORTH_THREADS = 5_000_000  # draws; about 2 ms, ten times the cost of starting a pool
_WORTH_A_HANDOVER = 200_000  # draws in a batch; smaller ones mostly wait for the GIL
_THREAD_MEMORY = 2**29  # bytes, over all threads, unless the user names a number of threads
_TRIAL = 0.2  # seconds of work, from which the time for the rest is told
_WORTH_PROCESSES = 2.0  # seconds, about twice what a process takes to start


@dataclass(frozen=True, eq=False)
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
        self.out[..., start:stop] = self.values(start, stop)
        return stop - start

    def values(self, start: int, stop: int) -> Floats:
        try:
            return self.compute(start, stop)
        except Exception as error:
            error.add_note(f"bootwise: raised on {self.noun} {self._culprit(start, stop)}")
            raise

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
            raise ValueError(f"n_jobs must be a number of workers, or -1 for all: {self.n_jobs!r}.")

    def run(self, works: Sequence[Work]) -> None:
        total = sum(work.out.shape[-1] - work.first for work in works)
        batches = (batch for work in works for batch in work.batches())
        if self._may_use_processes(is_python=not all(work.cost for work in works)):
            done = self._here_then_in_processes(works, batches, total)
        else:
            done = in_threads(Work.fill, batches, self._threads(works))
        with Progress(total, self.progress, f"{works[0].noun}s") as progress:
            for count in done:
                progress.advance(count)

    def each(self, function: Callable[[int], Floats], count: int, noun: str) -> Iterator[Floats]:
        """A Python function's value on each numbered resample, where all are too many to keep."""
        if self._may_use_processes(is_python=True):
            values = in_processes(function, zip(range(count)), self.n_jobs)
        else:
            values = map(function, range(count))
        with Progress(count, self.progress, f"{noun}s") as progress:
            for value in values:
                progress.advance(1)
                yield value

    @property
    def workers(self) -> int:
        if self.n_jobs is None:
            return machine.cores()
        return self.n_jobs if self.n_jobs > 0 else max(1, machine.cores() + 1 + self.n_jobs)

    def _may_use_processes(self, *, is_python: bool) -> bool:
        """Only on request: in another process a function's side effects are lost."""
        if self.n_jobs == 1:
            return False
        return (is_python and self.n_jobs is not None) or backend_is_chosen()

    def _here_then_in_processes(
        self, works: Sequence[Work], batches: Iterator[tuple[Work, int, int]], total: int
    ) -> Iterator[int]:
        started, done = time.monotonic(), 0
        for work, start, stop in batches:
            done += work.fill(start, stop)
            yield stop - start
            elapsed = time.monotonic() - started
            if elapsed >= _TRIAL and elapsed * (total - done) / done > _WORTH_PROCESSES:
                yield from _fill_in_processes(works, list(batches), self.n_jobs)

    def _threads(self, works: Sequence[Work]) -> int:
        if self.n_jobs == 1 or not all(work.cost for work in works):
            return 1
        if self.n_jobs is not None:
            return self.workers
        counts = [work.out.shape[-1] - work.first for work in works]
        draws = sum(work.cost * count for work, count in zip(works, counts, strict=True))
        if draws < max(_WORTH_THREADS, _WORTH_A_HANDOVER * len(works)):
            return 1
        batch_bytes = max(work.cost * work.width for work in works)
        return min(machine.cores(), max(2, _THREAD_MEMORY // batch_bytes))


def _fill_in_processes(
    works: Sequence[Work], batches: Sequence[tuple[Work, int, int]], n_jobs: int | None
) -> Iterator[int]:
    bare = [replace(work, out=np.empty(0)) for work in works]
    number = {work: n for n, work in enumerate(works)}
    tasks = ((number[work], start, stop) for work, start, stop in batches)
    found = in_processes(lambda n, start, stop: bare[n].values(start, stop), tasks, n_jobs)
    for (work, start, stop), values in zip(batches, found, strict=True):
        work.out[..., start:stop] = values
        yield stop - start
