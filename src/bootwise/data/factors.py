"""Labels as integer codes."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import count, filterfalse
from typing import Any

import numpy as np

from bootwise.arrays import Array, Ints

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(frozen=True)
class Factor:
    """Codes 0 to size - 1, in the labels' sorted order, so that row order does not matter."""

    codes: Ints
    size: int
    keys: Sequence[Array]

    def labels(self) -> list[tuple[Hashable, ...]]:
        """For each code, its value in every key."""
        rows = self.per_level(np.arange(len(self.codes)))
        return list(zip(*(_plain(key[rows]) for key in self.keys), strict=True))

    def per_level(self, values: Array) -> Array:
        """For each code, the value of one of its rows."""
        picked = np.empty(self.size, dtype=values.dtype)
        picked[self.codes] = values
        return picked

    def take(self, rows: Ints) -> "Factor":
        """The factor on other rows, among which every code still occurs."""
        return Factor(self.codes[rows], self.size, [key[rows] for key in self.keys])


def factorize(keys: Sequence[Array], orders: Sequence[Array] = ()) -> Factor:
    """Number the distinct combinations of one or more keys, sorted by `orders` or themselves."""
    first, *rest = orders or keys
    codes, size = _codes(first)
    for key in rest:
        inner, inner_size = _codes(key)
        codes, size = _codes(codes * inner_size + inner)
    return Factor(codes, size, keys)


def _codes(values: Array) -> tuple[Ints, int]:
    if values.dtype.kind in "OUST":
        first_row: dict[Hashable, int] = {}  # hashing text is many times faster than sorting it
        rows = np.fromiter(map(first_row.setdefault, values.tolist(), count()), np.int64)
        code_at = np.empty(len(values), np.int64)
        code_at[[first_row[label] for label in _in_order(first_row)]] = np.arange(len(first_row))
        return code_at[rows], len(first_row)
    if values.dtype.kind in "biu" and int(values.max()) - int(values.min()) < 4 * len(values):
        wide = values.astype(np.int64)
        offsets = wide - wide[values.argmin()]
        rank = np.cumsum(np.bincount(offsets) > 0) - 1
        return rank[offsets], int(rank[-1]) + 1
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, len(distinct)


def _in_order(labels: Collection[Any]) -> list[Any]:
    """Numbers read from a file as text still sort as numbers: 2 before 10."""
    texts = sorted(each for each in labels if isinstance(each, str))
    others = sorted(each for each in labels if not isinstance(each, str))
    numerals = sorted(filter(_NUMBER.fullmatch, texts), key=float)
    return [*others, *numerals, *filterfalse(_NUMBER.fullmatch, texts)]


def _plain(values: Array) -> list[Hashable]:
    if values.dtype in ("datetime64[ns]", "timedelta64[ns]"):  # tolist would give integers
        values = values.astype(values.dtype.str.replace("ns", "us"))
    return list(values.tolist())
