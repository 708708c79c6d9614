"""Arrays, series and frames behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints


class Container(ABC):
    """One object of the user's, whose rows are resampled whole."""

    native: Any
    names: tuple[Hashable, ...]
    is_flat: bool  # a single column with no second axis

    def __len__(self) -> int:
        return len(self.native)

    @property
    def has_index(self) -> bool:
        """Whether its rows have pandas labels other than 0, 1, 2, ..."""
        return False

    @abstractmethod
    def values(self, name: Hashable) -> Array:
        """A column as it is stored."""

    @abstractmethod
    def numbers(self, name: Hashable) -> Floats | None:
        """A float64 copy of a column, or None if it does not hold real numbers."""

    @abstractmethod
    def missing(self, name: Hashable) -> Flags: ...

    @abstractmethod
    def take(self, rows: Ints) -> Any:
        """A new native object that holds these rows."""

    def each(self, rows: Ints) -> Iterable[Any]:
        return map(self.take, rows)

    @abstractmethod
    def subset(self, rows: Ints) -> "Container":
        """A copy of these rows that keeps their labels."""

    @abstractmethod
    def with_column(self, taken: Any, name: Hashable, values: Array) -> Any:
        """What `take` gave, with other values in one column."""

    def label_order(self, name: Hashable) -> Array | None:
        """Each row's rank, if the column orders its labels itself."""
        return None

    @abstractmethod
    def select(self, names: Sequence[Hashable], *, flat: bool) -> "Container": ...

    @abstractmethod
    def rebuilt(self, columns: Mapping[Hashable, Array]) -> "Container":
        """A container of the same kind with other columns."""


class ArrayContainer(Container):
    def __init__(self, array: Array, names: Sequence[Hashable] | None = None) -> None:
        self.native = array
        self.is_flat = array.ndim == 1
        self.names = tuple(names or range(1 if self.is_flat else array.shape[1]))

    def values(self, name: Hashable) -> Array:
        column: Array = self.native if self.is_flat else self.native[:, self.names.index(name)]
        return column

    def numbers(self, name: Hashable) -> Floats | None:
        return _as_floats(self.values(name))

    def missing(self, name: Hashable) -> Flags:
        absent = _is_missing(self.values(name))
        return absent if absent.ndim == 1 else np.any(absent, axis=tuple(range(1, absent.ndim)))

    def take(self, rows: Ints) -> Any:
        return self.native.take(rows, axis=0)

    def each(self, rows: Ints) -> Iterable[Any]:
        if rows.size * self.native[:1].size > 2**20:
            return super().each(rows)
        return iter(self.take(rows))  # one gather for the batch saves a call on each resample

    def subset(self, rows: Ints) -> Container:
        return ArrayContainer(self.take(rows), self.names)

    def with_column(self, taken: Any, name: Hashable, values: Array) -> Any:
        if self.is_flat:
            return values
        taken[:, self.names.index(name)] = values
        return taken

    def select(self, names: Sequence[Hashable], *, flat: bool) -> Container:
        columns = [self.values(name) for name in names]
        return ArrayContainer(columns[0] if flat else np.stack(columns, axis=1), names)

    def rebuilt(self, columns: Mapping[Hashable, Array]) -> Container:
        stacked = np.stack(list(columns.values()), axis=1)
        return ArrayContainer(stacked[:, 0] if self.is_flat else stacked, list(columns))


class FrameContainer(Container):
    """A pandas, Polars or Arrow frame or series."""

    def __init__(self, wrapped: nw.DataFrame[Any] | nw.Series[Any]) -> None:
        self._wrapped = wrapped
        self._columns: dict[Hashable, nw.Series[Any]] = {}
        self.native = wrapped.to_native()
        self.backend = wrapped.implementation
        self.is_flat = isinstance(wrapped, nw.Series)
        if isinstance(wrapped, nw.Series):
            self.names = (0 if wrapped.name in (None, "") else wrapped.name,)
        else:
            self.names = tuple(wrapped.columns)

    @property
    def has_index(self) -> bool:
        if not self.backend.is_pandas_like():
            return False
        plain = self.backend.to_native_namespace().RangeIndex(len(self))
        return self.native.index.names != [None] or not self.native.index.equals(plain)

    def _series(self, name: Any) -> nw.Series[Any]:
        if isinstance(self._wrapped, nw.Series):
            return self._wrapped
        if name not in self._columns:  # pandas takes 20 µs to hand one out
            self._columns[name] = self._wrapped.get_column(name)
        return self._columns[name]

    def values(self, name: Hashable) -> Array:
        return self._series(name).to_numpy()

    def numbers(self, name: Hashable) -> Floats | None:
        series = self._series(name)
        if series.dtype.is_decimal():
            series = series.cast(nw.Float64)
        return _as_floats(series.to_numpy())

    def missing(self, name: Hashable) -> Flags:
        series = self._series(name)
        absent = np.isnan(series.to_numpy()) if series.dtype.is_float() else series.is_null()
        return np.asarray(absent, dtype=np.bool_)

    def take(self, rows: Ints) -> Any:
        if self.backend.is_polars():
            return self.native[rows]
        taken = self.native.take(rows)
        if self.backend.is_pandas_like():
            # Repeated labels would make pandas align rows many to many.
            taken.index = self.backend.to_native_namespace().RangeIndex(len(rows))
        return taken

    def select(self, names: Sequence[Hashable], *, flat: bool) -> Container:
        if flat or isinstance(self._wrapped, nw.Series):
            return FrameContainer(self._series(names[0]))
        return FrameContainer(self._wrapped[:, [self.names.index(name) for name in names]])

    def rebuilt(self, columns: Mapping[Any, Array]) -> Container:
        if isinstance(self._wrapped, nw.Series):
            return FrameContainer(self._like(self._wrapped.name, *columns.values()))
        return FrameContainer(nw.from_dict(columns, backend=self.backend))

    def subset(self, rows: Ints) -> Container:
        return wrap(self.native.take(rows) if self.backend.is_pandas_like() else self.take(rows))

    def with_column(self, taken: Any, name: Hashable, values: Array) -> Any:
        if isinstance(self._wrapped, nw.Series):
            return self._like(self._wrapped.name, values).to_native()
        return nw.from_native(taken).with_columns(self._like(name, values)).to_native()

    def label_order(self, name: Hashable) -> Array | None:
        series = self._series(name)
        if not isinstance(series.dtype, nw.Enum):  # as an ordered pandas Categorical is too
            return None
        ranks = {label: rank for rank, label in enumerate(series.dtype.categories)}
        return np.array(list(map(ranks.get, series.to_list())))

    def _like(self, name: Any, values: Array) -> nw.Series[Any]:
        return nw.new_series(name, values, backend=self.backend)


def wrap(data: Any, role: str = "data") -> Container:
    if not isinstance(data, np.ndarray | list | tuple):
        if type(data).__module__.startswith("dask."):  # NumPy would load it whole, in silence
            raise TypeError(
                f"{role} is held by Dask. Load it with .compute(), or give bw.bootstrap one Dask "
                "DataFrame and the names of its columns."
            )
        wrapped = nw.from_native(data, allow_series=True, pass_through=True)
        if isinstance(wrapped, nw.DataFrame | nw.Series):
            return FrameContainer(wrapped)
        if isinstance(wrapped, nw.LazyFrame):
            raise TypeError(f"{role} is a lazy frame. Load it first, as with .collect().")
        if hasattr(data, "ngroups") or type(data).__name__.endswith("GroupBy"):
            raise TypeError(f"{role} is grouped. Pass the frame itself, and its groups as by.")
        if type(data).__name__ == "RecordBatch":
            raise TypeError(f"{role} is a record batch. Write pyarrow.table(batch).")
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    array = np.asarray(data)
    if array.dtype.kind in "US" and isinstance(data, list | tuple):
        array = np.asarray(data, dtype=object)  # or NumPy turns 1 and NaN among text into text
    if array.ndim == 0 or array.dtype.names:
        kind = "record array" if array.dtype.names else type(data).__name__
        raise TypeError(f"{role} must be a list, an array, a series or a frame, not a {kind}.")
    return ArrayContainer(array)


def _as_floats(values: Array) -> Floats | None:
    if values.ndim != 1 or values.dtype.kind not in "biufO":
        return None
    if values.dtype.kind == "O" and any(isinstance(value, str | bytes) for value in values):
        return None
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError):
        return None


def _is_missing(values: Array) -> Flags:
    if values.dtype.kind in "fcmM":
        return np.asarray(np.isnan(values))
    if values.dtype.kind != "O":
        return np.zeros(values.shape, dtype=np.bool_)
    import pandas  # it knows every spelling: None, NaN, NaT and NA

    return np.asarray(pandas.isna(values))
