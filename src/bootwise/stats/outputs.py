"""Reading what a user's function returns: a number, a vector, or named numbers."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Floats
from bootwise.messages import listing

_TALLIES = ("count", "proportion", "len")


class Outputs:
    """The form of the value on the data, which every replicate must keep.

    Named numbers are matched by name. A name that a resample lacks counts as failed there, or as 0
    if the numbers are counts of values.
    """

    def __init__(self, value: Any) -> None:
        if value is None:  # on a resample it counts as a failure, as Polars gives it for NaN
            raise TypeError("The statistic must return a real number, but returned None.")
        named = _named(value)
        self.is_named = named is not None
        self._absent = 0.0 if _is_tally(value) else np.nan
        self.labels: tuple[Hashable, ...] | None = None
        self.shape: tuple[int, ...] = (len(named),) if named is not None else _numbers(value).shape
        if named is not None:
            self.labels = tuple(named)
        elif len(self.shape) == 1:
            self.labels = tuple(range(self.shape[0]))
        elif self.shape:
            self.labels = tuple(np.ndindex(self.shape))
        if self.labels == ():
            raise ValueError("The statistic returned no numbers.")
        self.size = 1 if self.labels is None else len(self.labels)
        self.is_positional = not self.is_named and self.size > 1

    def read(self, value: Any) -> Any:
        """One call's numbers, flat."""
        if self.labels is None and isinstance(value, float):
            return value
        numbers = _numbers(self._in_order(value, self._absent))
        if numbers.shape != self.shape:
            if numbers.ndim == 0 and np.isnan(numbers):
                return numbers
            raise ValueError(
                f"The statistic returned shape {self.shape} on the data but {numbers.shape} here. "
                "Return a dict or a Series, so that its numbers can be matched by name."
            )
        return numbers.reshape(-1) if self.shape else numbers

    def vector(self, value: Any) -> Floats:
        """The same as an array, even if there is one number."""
        return np.atleast_1d(np.asarray(self.read(value), dtype=np.float64))

    def read_batch(self, value: Any, width: int, *, resamples_first: bool) -> Floats:
        """(outputs, resamples) from a call on many resamples."""
        numbers = _numbers(self._in_order(value, np.full(width, self._absent)))
        if resamples_first:
            numbers = np.moveaxis(numbers, 0, -1)
        if numbers.shape != (*self.shape, width):
            raise ValueError(f"Expected shape {(*self.shape, width)}, not {numbers.shape}.")
        return numbers.reshape(self.size, width)

    def _in_order(self, value: Any, absent: Any) -> Any:
        if not self.is_named or (named := _named(value)) is None:
            return value
        return [named.get(label, absent) for label in self.labels or ()]


def _named(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", None)
        return None if fields is None else dict(zip(fields, value, strict=True))
    if nw.dependencies.is_pandas_like_series(value):
        return _unique(value.index.tolist(), value.tolist())
    if nw.dependencies.is_pandas_like_dataframe(value):
        cells = [(row, column) for row in value.index for column in value.columns]
        return _unique(cells, value.to_numpy().ravel())
    if nw.dependencies.is_into_dataframe(value):
        return _by_key(nw.from_native(value, eager_only=True))
    return None


def _by_key(frame: nw.DataFrame[Any]) -> dict[Hashable, Any] | None:
    """Polars and Arrow have no index, and list groups in any order: leading columns name rows."""
    kinds = frame.schema.dtypes()
    text = [position for position, kind in enumerate(kinds) if not kind.is_numeric()]
    if len(frame) == 1 and not text and not _is_tally(frame.to_native()):
        return dict(zip(frame.columns, frame.row(0), strict=True))
    n_keys = text[-1] + 1 if text else int(kinds[0].is_integer())
    if not 0 < n_keys < len(kinds):
        return None
    names = frame.columns[n_keys:]
    rows = [(row[0] if n_keys == 1 else row[:n_keys], row[n_keys:]) for row in frame.rows()]
    cells = [key if len(names) == 1 else (key, name) for key, _ in rows for name in names]
    return _unique(cells, [number for _, numbers in rows for number in numbers])


def _is_tally(value: Any) -> bool:
    """Whether it came from Counter or value_counts, rather than from a column of that name."""
    if nw.dependencies.is_polars_dataframe(value) and value.width == 2:
        value = value[:, 1]
    elif not nw.dependencies.is_pandas_like_series(value):
        return isinstance(value, Counter)
    if value.name == "proportion":
        return bool(np.isclose(value.sum(), 1))
    return value.name in _TALLIES and value.to_numpy().dtype.kind in "iu"


def _unique(names: Sequence[Hashable], values: Any) -> dict[Hashable, Any]:
    named = dict(zip(names, values, strict=True))
    if len(named) < len(names):
        raise ValueError(f"The statistic's output repeats a name among {listing(names)}.")
    return named


def _numbers(value: Any) -> Floats:
    value = value.as_py() if hasattr(value, "as_py") else value  # an Arrow scalar
    try:
        numbers = np.ma.filled(value, np.nan) if np.ma.isMaskedArray(value) else np.asarray(value)
        if numbers.dtype.kind in "biufO":
            return numbers.astype(np.float64)
    except (TypeError, ValueError):
        if type(value).__name__ == "NAType":  # pandas' missing value
            return np.array(np.nan)
    raise TypeError(
        "The statistic must return a real number, an array, or a dict or Series of single numbers, "
        f"not {value!r:.80}."
    )
