"""Block bootstraps: a time series is resampled in stretches of consecutive rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints, binary_scale
from bootwise.data.dataset import DataOptions
from bootwise.messages import choose
from bootwise.schemes.base import Plan, Scheme, Setting, span
from bootwise.schemes.jackknife import Pools
from bootwise.schemes.joining import Layout, join_counts, join_even_sums, join_indices, join_sums
from bootwise.schemes.persistence import Persistence
from bootwise.schemes.resamples import Indices, Resamples, Weights, best_width, rows_width
from bootwise.schemes.streams import Purpose

_FEWEST_BATCHES, _MOST_BATCHES = 5, 30
_FEWEST_ROWS = 2 * _FEWEST_BATCHES


class Batches:
    """The jackknife of a series: each sample leaves out one of a few consecutive batches."""

    def __init__(self, n: int, count: int, *, ordered: bool) -> None:
        self._n, self._ordered = n, ordered
        self.width = max(1, 2**23 // n) if ordered else count
        self.ends: Ints = np.arange(1, count + 1) * n // count
        self.sizes: Ints = np.diff(self.ends, prepend=0)
        self.pools = Pools(np.array([0, count]), None, np.array([count]), False)

    def __len__(self) -> int:
        return len(self.ends)

    def draw(self, start: int, stop: int) -> Resamples:
        kept = np.repeat(np.arange(len(self))[:, None] != np.arange(start, stop), self.sizes, 0)
        remaining = self._n - self.sizes[start:stop].astype(np.float64)
        if self._ordered:
            return Indices(np.where(kept.T, np.arange(self._n), -1), remaining)
        return Weights(kept.view(np.uint8), remaining)

    def without(self, batch: int, series: Ints) -> Indices:
        """Each of series[resample, position], less one batch of its positions."""
        indices, size = series.copy(), self.sizes[batch]
        indices[:, self.ends[batch] - size : self.ends[batch]] = -1
        return Indices(indices, np.full(len(series), float(self._n - size)))

    def restore(self, values: Floats, estimate: Floats) -> Floats:
        return values


class Joined(Indices):
    """Resamples of blocks, drawn in whichever form a statistic asks for."""

    def __init__(self, key: np.uint64, start: int, stop: int, layout: Layout) -> None:
        self._source, self._width = (key, start, layout), stop - start

    def __len__(self) -> int:
        return self._width

    @property
    def total(self) -> int:
        return self._source[2][0]

    @cached_property
    def indices(self) -> Ints:
        indices = np.empty((len(self), self.total), np.int64)
        join_indices(*self._source, indices)
        return indices

    @cached_property
    def weights(self) -> Array:
        counts = np.zeros((self.total, len(self)), np.uint8)
        join_counts(*self._source, counts)
        return counts

    def batch_sums(self, batches: Batches, running: Floats) -> Floats:
        """[feature, batch, resample], from the totals running[feature, row] of the rows before."""
        sums = np.zeros((len(running), 1 + len(batches), len(self)))
        join = join_sums if self._source[2][3] else join_even_sums
        join(*self._source, np.append(0, batches.ends), running, sums)
        return np.diff(sums, axis=1)


class BlockSampler(Plan):
    methods = (*Plan.methods, "studentized")
    refusal = "it treats the rows as independent, and under a block scheme they are not"
    if_off_centre = "The statistic may look across the joints between blocks. Give longer ones."
    deletions: Batches

    def __init__(self, setting: Setting, kind: str, length: float | None) -> None:
        n = len(setting.sample)
        _check_rows(n, length)
        found = [Persistence.of(series) for series in _series(setting)]
        if not found and length is None:
            raise ValueError("No column of numbers shows how long blocks should be. Give a length.")
        persistence = max(found, key=lambda each: each.reach, default=Persistence(n, 0.0, True))
        best = (
            persistence.lengths.stationary
            if kind == "stationary"
            else round(persistence.lengths.circular)
        )
        self.length = float(best if length is None else length)
        if self.length <= best and not all(each.fades for each in found):
            self.cautions = (
                "The autocorrelation does not die out within what the series can show, so errors "
                "and intervals may be too small. If there is a trend, a season or a column of "
                "times, remove it first.",
            )
        # Batches miss the share reach / size of the variance, and few of them widen the interval.
        # Coverage is best at a size of the order sqrt(n * reach); the factor is from simulation.
        size = max(math.sqrt(3 * n * persistence.reach), self.length, 2)
        count = min(max(int(n / size), _FEWEST_BATCHES), _MOST_BATCHES)
        self.deletions = Batches(n, count, ordered=setting.ordered)
        for term in setting.terms:
            term.scale_totals()  # or batches of unequal size would pass for variation
        places = n - int(self.length) + 1 if kind == "moving" else n
        self._layout = n, places, self.length, kind == "stationary" and self.length > 1
        self._key = setting.stream.child(Purpose.UNITS).key
        self.width = rows_width(n) if setting.ordered else best_width(n)

    def draw(self, start: int, stop: int) -> Joined:
        return Joined(self._key, start, stop, self._layout)


def _check_rows(n: int, length: float | None) -> None:
    if n < _FEWEST_ROWS:
        raise ValueError(f"A block scheme needs at least {_FEWEST_ROWS} rows in a series, not {n}.")
    if length is not None and length > n / 2:
        raise ValueError(
            f"Blocks of {length:,g} rows leave almost nothing to resample in a series of {n:,}. "
            f"Use at most {n // 2:,}, or leave the length out to have it chosen."
        )


def _series(setting: Setting) -> Iterator[Floats]:
    """The series that set the length: each row's effect on each statistic, where that is known.

    The columns and their squares stand in for the rest, since returns with no autocorrelation
    still have spells of high variance. A column that only rises or falls is taken for the time.
    """
    all_known = True
    for values in setting.effects:
        all_known &= values is not None
        yield from () if values is None else map(_filled, values)
    if all_known:
        return
    table = setting.table
    columns = [_filled(table.numbers(name)) for name in table.names if table.is_numeric(name)]
    for x in [each for each in columns if not _is_monotone(each)] or columns:
        yield x
        yield np.square(x - x.mean())


def _filled(values: Floats) -> Floats:
    """On a safe scale, with a typical value in place of any that is not finite."""
    finite = np.isfinite(values)
    if not finite.all():
        values = np.where(finite, values, np.median(values[finite]) if finite.any() else 0.0)
    return values / binary_scale(float(np.abs(values).max()))


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(steps.min() >= 0 or steps.max() <= 0)


class _BlockScheme(Scheme):
    as_rows = True
    length: float | None
    kind: str

    def check(self, options: DataOptions) -> None:
        for name in ("strata", "cluster", "frequencies"):
            if getattr(options, name) is not None:
                raise ValueError(
                    f"A block scheme takes one row for each time, in order, so {name} does not "
                    "apply. Give series of the same times as columns, and independent ones with by."
                )

    def sampler(self, setting: Setting) -> BlockSampler:
        return BlockSampler(setting, self.kind, self.length)

    def unit(self, unit: str) -> str:
        return "block"

    def describe(self, samplers: Sequence[BlockSampler], unit: str) -> str:
        length = span([each.length for each in samplers])
        average = " on average" * (self.kind == "stationary")
        return f"{self.kind} blocks of {length} row{'s' * (length != '1')}{average}"


class Blocks(_BlockScheme):
    """Resample a time series in blocks of consecutive rows. The rows must be in order of time.

    Parameters
    ----------
    length : int, optional
        Rows in a block. By default Politis and White's rule chooses it for each group, from the
        autocorrelation of the rows' effects on the statistic.
    kind : {"circular", "moving"}
        Circular blocks wrap round from the last row to the first. Moving blocks do not, so they
        draw the ends of the series too seldom.

    Examples
    --------
    >>> import bootwise as bw
    >>> level = bw.datasets.lutenhorm().level
    >>> result = bw.bootstrap(level, "mean", scheme=bw.schemes.Blocks(), rng=1)
    >>> result.resampled, round(result.standard_error, 2)
    ('circular blocks of 3 rows', 0.11)
    """

    def __init__(self, length: float | None = None, kind: str = "circular") -> None:
        self.length = _checked_length(length, whole=True)
        self.kind = choose("kind", kind, ("circular", "moving"))

    def __repr__(self) -> str:
        return f"Blocks({self.length}, {self.kind!r})"


class Stationary(_BlockScheme):
    """Circular blocks whose lengths are geometric (Politis and Romano 1994).

    Parameters
    ----------
    length : float, optional
        Their mean. By default it is chosen as for `Blocks`.
    """

    kind = "stationary"

    def __init__(self, length: float | None = None) -> None:
        self.length = _checked_length(length, whole=False)

    def __repr__(self) -> str:
        return f"Stationary({self.length})"


def _checked_length(length: Any, *, whole: bool) -> Any:
    is_number = isinstance(length, Real) and not isinstance(length, bool)
    if length is None or (is_number and 1 <= length < math.inf and not (whole and length % 1)):
        return length
    raise ValueError(
        f"The block length must be a {'whole ' * whole}number of rows, at least 1, not {length!r}. "
        "Leave it out to have it chosen."
    )
