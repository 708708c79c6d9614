"""Reading what a user's function returns: a number, a vector, or named numbers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Floats
from bootwise.messages import listing


class Outputs:
    """The form of the value on the data, which every replicate must keep.

    Named numbers are matched by name. A name that a resample lacks counts as failed there.
    """

    def __init__(self, value: Any) -> None:
        if value is None:  # on a resample it counts as a failure, as Polars gives it for NaN
            raise TypeError("The statistic must return a real number, but returned None.")
        named = _named(value)
        self.is_named = named is not None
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

    def read(self, value: Any) -> Any:
        """One call's numbers, flat."""
        if self.labels is None and isinstance(value, float):
            return value
        numbers = _numbers(self._in_order(value, np.nan))
        if numbers.shape != self.shape:
            if numbers.ndim == 0 and np.isnan(numbers):
                return numbers
            raise ValueError(
                f"The statistic returned shape {self.shape} on the data but {numbers.shape} here. "
                "Return a dict or a Series, so that its numbers can be matched by name."
            )
        return numbers.reshape(-1) if self.shape else numbers

    def read_batch(self, value: Any, width: int, *, resamples_first: bool) -> Floats:
        """(outputs, resamples) from a call on many resamples."""
        numbers = _numbers(self._in_order(value, np.full(width, np.nan)))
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
    if nw.dependencies.is_polars_dataframe(value) and len(value) == 1:
        return dict(value.row(0, named=True))
    return None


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
        pass
    raise TypeError(
        "The statistic must return a real number, an array, or a dict or Series of numbers, "
        f"not {value!r:.80}."
    )
