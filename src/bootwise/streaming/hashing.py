"""Cluster labels as 64-bit hashes, on which partitions agree without seeing each other.

A hash depends on a label's value and not on its type: pandas reads whole numbers as floats in
just those partitions that have a missing one, and files of one folder may differ in their types.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from bootwise.arrays import Array


def hashed(labels: pd.DataFrame) -> Array:
    """One for each row."""
    columns = {n: _bits(column) for n, (_, column) in enumerate(labels.items())}
    return pd.util.hash_pandas_object(pd.DataFrame(columns, copy=False), index=False).to_numpy()


def _bits(column: "pd.Series[Any]") -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _bits(column.cat.categories.to_series())[column.cat.codes]
    if column.dtype.kind in "biuf":
        return _of_numbers(column.to_numpy())
    if isinstance(column.array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        nanoseconds = pd.Timedelta(1, column.dt.unit).value
        return _of_numbers(column.astype(np.int64).to_numpy() * nanoseconds)
    codes, distinct = column.factorize()
    return _of_objects(np.asarray(distinct, object))[codes]


def _of_numbers(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values.astype(np.uint64)
    values = values.astype(np.float64)
    bits, whole = values.view(np.uint64), (values == values.round()) & (np.abs(values) < 2.0**63)
    bits[whole] = values[whole].astype(np.int64)
    return bits


def _of_objects(values: Array) -> Array:
    if pd.api.types.infer_dtype(values) in ("string", "bytes"):
        return pd.util.hash_array(values, categorize=False)
    bits = pd.util.hash_array(np.array(list(map(str, values)), object), categorize=False)
    whole = np.array([isinstance(each, Integral) for each in values], np.bool_)
    real = np.array([isinstance(each, Real) for each in values], np.bool_) & ~whole
    bits[whole] = [int(each) % 2**64 for each in values[whole]]
    bits[real] = _of_numbers(values[real].astype(np.float64))
    return bits
