"""Trial calls that find out what a user's function needs of a resample."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Flags, Floats, Ints, length
from bootwise.data.parts import Units
from bootwise.stats.gather import Gatherer

_SHUFFLES = 8  # two numbers in random order pass them all once in 256
_SUBSAMPLES = 12


class Probe:
    """`call` takes one argument for each container of each sample, and returns its numbers."""

    def __init__(
        self, call: Callable[..., Any], gatherers: Sequence[Gatherer], units: Units, value: Floats
    ) -> None:
        self._call, self._gatherers, self._units, self._value = call, gatherers, units, value

    def _of(self, arguments: Sequence[Sequence[Any]]) -> Floats | None:
        try:
            return np.ravel(self._call(*(each for own in arguments for each in own)))
        except Exception:  # these data are our own invention, so the failure is an answer
            return None

    def _on(self, units: Ints) -> Floats | None:
        return self._of([next(each.each(units[None], complete=False)) for each in self._gatherers])

    @cached_property
    def _noise(self) -> Floats:
        """By how much two calls on the same data may differ."""
        again = self._of([each.table.copies() for each in self._gatherers])
        size = np.abs(self._value)
        rounding: Floats = 1e-9 * size + 1e-14 * size.max()
        if again is not None and np.any(np.abs(again - self._value) > rounding):
            return np.full_like(size, np.inf)  # a random function: its values tell nothing
        return rounding

    def _same(self, first: Floats | None, second: Floats | None) -> bool:
        if first is None or second is None:
            return first is second
        with np.errstate(invalid="ignore"):
            return bool(np.isclose(first, second, 0, self._noise, equal_nan=True).all())

    def _shuffled(self, seed: int) -> Ints:
        """Each unit once, in another order within its stratum; reversed if `seed` is 0."""
        size = len(self._units)
        keys = np.random.default_rng(seed).random(size) if seed else -np.arange(size)
        return np.lexsort((keys, self._units.per_unit(self._units.bounds[1:])))

    def check_index(self) -> None:
        """Rows drawn twice would repeat their pandas labels, so resamples have none."""
        tables = [each.table for each in self._gatherers]
        if not any(each.has_index for table in tables for each in table.containers):
            return
        copies = [table.take(np.arange(table.n_rows)) for table in tables]
        indexed = self._of([[each.native for each in table.containers] for table in copies])
        if indexed is not None and not self._same(indexed, self._value):
            raise ValueError(
                "The function reads the pandas index, which a resample replaces by 0, 1, 2, ... "
                "Make the index a column with .reset_index(), and read that."
            )

    def check_order(self) -> None:
        """Numbers without names are matched by position, which must mean one thing throughout."""
        for seed in range(_SHUFFLES):
            value = self._on(self._shuffled(seed))
            if value is None or np.allclose(value, self._value, 1e-9, 0, equal_nan=True):
                continue
            if np.allclose(np.sort(value), np.sort(self._value), 1e-9, 0, equal_nan=True):
                raise ValueError(
                    "The function's numbers change places when the rows do, so those of different "
                    "resamples cannot be matched. Sort its groups, or return a dict."
                )

    def _repeated(self, samples: Sequence[Ints], times: int) -> Floats:
        """[sample, output], with each sample's units given that many times; NaN on failure."""
        values = (self._on(np.tile(units, times)) for units in samples)
        return np.array([self._value * np.nan if each is None else each for each in values])

    def totals(self) -> Flags:
        """The outputs that double when the rows do, as a sum or a count does."""
        halves = np.array_split(self._shuffled(1), 2)
        with np.errstate(all="ignore"):
            once, twice = self._repeated(halves, 1), self._repeated(halves, 2)
            size = np.abs(twice).max(axis=0)
            doubles: Flags = (np.abs(twice - 2 * once) < 1e-6 * size).all(axis=0)
        return doubles

    def grows(self, size: int) -> Flags:
        """The outputs that more copies of the same rows scale, or move as far as other rows would.

        Two copies are set against four, since some functions react to any tie. Two sizes must
        agree, since at one a quantile's interpolation may have that effect too.
        """
        size, found = max(min(size, len(self._units) // 4), 3), []
        orders = [self._shuffled(seed + 1) for seed in range(_SUBSAMPLES)]
        for own in (size, 2 * size // 3):
            samples = [order[:own] for order in orders]
            with np.errstate(all="ignore"):
                two, four = self._repeated(samples, 2), self._repeated(samples, 4)
                moved = length(four - two, axis=0) - _SUBSAMPLES * self._noise
                spread, powers = length(two - two.mean(axis=0), axis=0), np.log2(four / two)
                scaled = (np.ptp(powers, axis=0) < 1e-6) & (np.abs(powers[0]) > 0.3)
                found.append((moved > 0.8 * spread) | (scaled & (moved > 0)))
        return found[0] & found[1]

    def label_clusters(self) -> None:
        """A cluster drawn twice must stay two under a groupby, unless its label is data too."""
        for gatherer in self._gatherers:
            if gatherer.cluster_columns and not any(
                self._relabel(gatherer, name) for name in gatherer.cluster_columns
            ):
                self._check_repeats(gatherer.cluster_columns[0])

    def _relabel(self, gatherer: Gatherer, name: Hashable) -> bool:
        for units in map(self._shuffled, range(3)):
            gatherer.relabelled = None
            kept = self._on(units)
            gatherer.relabelled = name
            if not self._same(self._on(units), kept):
                gatherer.relabelled = None
                return False
        return True

    def _check_repeats(self, name: Hashable) -> None:
        every = np.arange(len(self._units))
        gaps = every % 3 == 1
        fewer = self._on(np.where(gaps, -1, every))
        if fewer is None or self._same(fewer, self._value):
            return
        if self._same(self._on(every - gaps), fewer):
            raise ValueError(
                f"The function groups by {name!r} and also reads its values, so a cluster drawn "
                "twice would count once. Copy that column, pass the copy as cluster, and group "
                "by the copy."
            )
