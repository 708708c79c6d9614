"""A progress bar that appears only once a run is long."""

import sys
import time
from collections.abc import Iterator
from typing import Any, Self

_PATIENCE = 1.0  # seconds


class Progress:
    def __init__(self, total: int, wanted: bool | None, title: str) -> None:
        self._total, self._wanted, self._title = total, wanted, title
        self._done, self._started = 0, time.monotonic()
        self._bar: Any = None

    def advance(self, count: int) -> None:
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._wanted or (self._wanted is None and self._is_due()):
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._title,
                total=self._total,
                initial=self._done,
                unit="",
                leave=bool(self._wanted),
            )

    def _is_due(self) -> bool:
        if time.monotonic() - self._started < _PATIENCE or self._done == self._total:
            return False
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def counting(total: int, wanted: bool | None, title: str) -> Iterator[int]:
    """``range(total)`` under a bar."""
    with Progress(total, wanted, title) as progress:
        for number in range(total):
            yield number
            progress.advance(1)
