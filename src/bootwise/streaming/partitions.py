"""A table in partitions, on this machine or in Dask. Only small results leave a partition."""

import shutil
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bootwise.arrays import Array
from bootwise.data.files import OpenTable
from bootwise.engine.progress import Progress
from bootwise.engine.runner import Runner
from bootwise.engine.threads import in_threads

ROWS = 2**20  # in a file's partition. Changing it would change seeded results.

Result = TypeVar("Result")
Step = Callable[[int, Any], Result]  # takes a partition's number and its content


class Partitions(ABC):
    """Nothing is read before `fold`, and each `fold` reads everything again."""

    @abstractmethod
    def map(self, step: Step[Any]) -> "Partitions": ...

    @abstractmethod
    def fold(
        self, step: Step[Result], combine: Callable[[Result, Result], Result], title: str
    ) -> Result:
        """Combined in a fixed order, so that rounding does not depend on timing."""

    @abstractmethod
    def shuffled(self, like: pd.DataFrame) -> "Partitions":
        """Frames with the numeric columns of `like`, each "cluster" wholly in one of them."""


@dataclass(frozen=True)
class Local(Partitions):
    count: int
    load: Callable[[int], Any]
    runner: Runner

    @classmethod
    def of(cls, table: OpenTable, runner: Runner, *, clustered: bool) -> "Local":
        rows = ROWS // 2 if clustered else ROWS  # sorting clusters takes twice the memory
        lock = threading.Lock()  # a connection runs one query at a time

        def load(number: int) -> pd.DataFrame:
            with lock:
                return table.frame(number * rows, (number + 1) * rows)

        return cls(-(-table.n_rows // rows), load, runner)

    def map(self, step: Step[Any]) -> "Local":
        return replace(self, load=lambda number: step(number, self.load(number)))

    def _each(self, step: Step[Result], title: str) -> Iterator[Result]:
        tasks = zip(range(self.count))
        with Progress(self.count, self.runner.progress, title) as progress:
            for result in in_threads(self.map(step).load, tasks, self.runner.workers, ahead=1):
                progress.advance(1)
                yield result

    def fold(
        self, step: Step[Result], combine: Callable[[Result, Result], Result], title: str
    ) -> Result:
        return reduce(combine, self._each(step, title))

    def shuffled(self, like: pd.DataFrame) -> "Local":
        dtype = np.dtype(list(like.dtypes.items()))

        def dealt(_: int, frame: pd.DataFrame) -> list[Array]:
            bucket = frame["cluster"].to_numpy() % np.uint64(self.count)
            bucket = bucket.astype(np.min_scalar_type(self.count))  # to be sorted by radix
            order, records = bucket.argsort(kind="stable"), np.empty(len(frame), dtype)
            for name, column in frame.items():  # one at a time, to hold no second copy
                records[name] = column.to_numpy()[order]
            bounds = [0, *np.bincount(bucket, minlength=self.count).cumsum()]
            return [records[start:stop] for start, stop in pairwise(bounds)]

        buckets = _Buckets(dtype)
        for shares in self._each(dealt, "sorting clusters"):
            buckets.append(shares)
            shares.clear()  # or they would be held while the next are made
        return replace(self, load=buckets.read)


class _Buckets:
    """Temporary files of records, which last as long as a result may read them."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._dtype, self._folder = dtype, Path(mkdtemp(prefix="bootwise-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def append(self, shares: Sequence[Array]) -> None:
        try:
            for number, records in enumerate(shares):
                with (self._folder / str(number)).open("ab") as file:
                    file.write(records.tobytes())
        except OSError as error:
            raise ValueError(
                f"Cannot sort the clusters in {str(self._folder.parent)!r}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None

    def read(self, number: int) -> pd.DataFrame:
        records = np.fromfile(self._folder / str(number), self._dtype)
        return pd.DataFrame({name: records[name] for name in self._dtype.names or ()}, copy=False)


@dataclass(frozen=True)
class InDask(Partitions):
    """Runs on the current scheduler. Tasks are pure, so those of a lost worker are run again."""

    tasks: Sequence[Any]

    def map(self, step: Step[Any]) -> "InDask":
        from dask.delayed import delayed

        shared, apply = delayed([step], traverse=False), delayed(_apply)  # sent once, not per task
        return InDask([apply(shared, number, task) for number, task in enumerate(self.tasks)])

    def fold(
        self, step: Step[Result], combine: Callable[[Result, Result], Result], title: str
    ) -> Result:
        from dask.delayed import delayed

        tasks = self.map(step).tasks
        while len(tasks) > 1:
            tasks = [delayed(reduce)(combine, tasks[n : n + 4]) for n in range(0, len(tasks), 4)]
        return tasks[0].compute()

    def shuffled(self, like: pd.DataFrame) -> "InDask":
        from dask.dataframe import from_delayed

        return InDask(from_delayed(self.tasks, like).shuffle("cluster").to_delayed())


def _apply(shared: list[Step[Result]], number: int, content: Any) -> Result:
    return shared[0](number, content)
