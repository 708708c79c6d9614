"""What the truth and the predictions hold: classes, models and probabilities.

These are read from the whole table, so that all groups agree on them.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.data.factors import factorize
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.messages import counted, listing, unknown

Names = tuple[Hashable, ...]
Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")

_ROUNDED = 0.006  # how far a probability saved with two decimals may be off


def once_per_table(
    read: Callable[Concatenate[Table, Arguments], Found],
) -> Callable[Concatenate[Table, Arguments], Found]:
    """Each group binds on its own, and would otherwise read all rows again."""
    found: WeakKeyDictionary[Table, dict[Hashable, Found]] = WeakKeyDictionary()

    @wraps(read)
    def cached(table: Table, /, *given: Arguments.args, **named: Arguments.kwargs) -> Found:
        own, key = found.setdefault(table, {}), (given, *named.items())
        if key not in own:
            own[key] = read(table, *given, **named)
        return own[key]

    return cached


@dataclass(frozen=True)
class Classes:
    """A column of labels, numbered in sorted order as scikit-learn numbers them."""

    labels: list[Any]
    codes: Ints

    def of(self, sample: Sample) -> Ints:
        return self.codes if sample.rows is None else self.codes[sample.rows]


@once_per_table
def classes(table: Table, name: Hashable) -> Classes:
    values = table.values(name)
    if values.dtype.kind not in "biu" and table.is_numeric(name):
        numbers = table.numbers(name)
        fractional = ~(np.abs(numbers) < 2**53) | (numbers != np.floor(numbers))
        if fractional.any():
            raise ValueError(
                f"Expected class labels in {table.describe(name)}, but found numbers such as "
                f"{numbers[fractional][0]:g}. The truth comes first. To turn scores into labels, "
                "give the metric a threshold, as in bw.stats.metric('f1', threshold=0.5)."
            )
        values = numbers.astype(np.int64)
    try:
        factor = factorize([values])
        found: list[Any] = [label for (label,) in factor.labels()]
        order = sorted(range(len(found)), key=found.__getitem__)
    except (TypeError, ValueError):
        raise TypeError(
            f"Expected one class label a row in {table.describe(name)}, all text or all numbers."
        ) from None
    return Classes([found[code] for code in order], np.argsort(order)[factor.codes])


@once_per_table
def common_classes(table: Table, truth: Hashable, model: Hashable) -> tuple[Classes, Classes]:
    """The true and the predicted labels, in one numbering."""
    pair = classes(table, truth), classes(table, model)
    true, predicted = (set(each.labels) for each in pair)
    same_kind = isinstance(pair[0].labels[0], str) == isinstance(pair[1].labels[0], str)
    if not same_kind or (true.isdisjoint(predicted) and len(true | predicted) > 2):
        raise ValueError(
            f"No prediction can be right: {table.describe(truth)} holds "
            f"{listing(pair[0].labels, 4)}, but {table.describe(model)} holds "
            f"{listing(pair[1].labels, 4)}. Name the truth first, and spell its labels alike."
        )
    spellings = {str(label).strip().casefold(): label for label in true - predicted}
    for label in sorted(predicted - true):
        if (twin := spellings.get(str(label).strip().casefold())) is not None:
            raise ValueError(
                f"{label!r} in {table.describe(model)} is {twin!r} in {table.describe(truth)}. "
                "Spell them alike or, if they are different classes, number the classes."
            )
    labels = sorted(true | predicted)
    code_of = {label: code for code, label in enumerate(labels)}
    first, second = (np.array([code_of[x] for x in each.labels])[each.codes] for each in pair)
    return Classes(labels, first), Classes(labels, second)


def positive_class(labels: Sequence[Any], given: Any, metric: str, *, guess: bool) -> int:
    """Its number, or -1 if no row has it. The `guess` is the label that sorts last."""
    if given is None and guess and len(labels) == 2:
        given = labels[-1]
    elif given is None and (1 in labels or labels in ([0], [-1])):
        given = 1
    if given is None:
        raise ValueError(
            f"Say which of {listing(labels)} is the positive class, as in "
            f"bw.stats.metric({metric!r}, pos_label={labels[-1]!r})."
        )
    if given not in labels and len(labels) > 1:
        raise ValueError(unknown("pos_label", given, labels))
    return labels.index(given) if given in labels else -1


def by_array(table: Table, names: Names) -> dict[Hashable, Names]:
    """The columns that came in each array or frame of a tuple, by its title."""
    arrays: dict[Hashable, Names] = {}
    for name in names:
        title = table.title_of(name)
        arrays[title] = (*arrays.get(title, ()), name)
    return arrays


def truth_and_rest(table: Table, names: Names) -> tuple[Names, Names]:
    """The truth is the first of several arrays, or else the first column."""
    first, *others = by_array(table, names).values()
    truth = first if others else names[:1]
    return truth, tuple(name for name in names if name not in truth)


@once_per_table
def scored_models(table: Table, names: Names, n_classes: int) -> dict[Hashable, Names]:
    """Each model's scores: one column, or one for each class as `predict_proba` gives them."""
    found: dict[Hashable, Names] = {}
    for title, own in by_array(table, names).items():
        if len(own) == max(n_classes, 2) and (n_classes > 2 or adds_to_one(table, own)):
            found[title] = own
        elif n_classes > 2 and len(names) == n_classes:
            return {None: names}
        elif n_classes > 2:
            raise ValueError(
                f"The truth, which is the first column, has {n_classes:,} classes. A model then "
                f"needs a column for each, in sorted order, but has {counted(len(own), 'column')}: "
                f"{listing(own)}. For one class against the rest, pass truth == label."
            )
        else:
            found |= {name: (name,) for name in own}
    return found


def in_class_order(names: Names, labels: Sequence[Any]) -> Names:
    """By name if each column ends in its class, as "p_cat" does; otherwise as they came."""
    endings = (re.compile(rf"(^|[^a-zA-Z0-9]){re.escape(str(label))}$") for label in labels)
    named = tuple(name for ending in endings for name in names if ending.search(str(name)))
    return named if len(named) == len(set(named)) == len(names) == len(labels) else names


@once_per_table
def adds_to_one(table: Table, names: Names) -> bool:
    total = sum(table.numbers(name) for name in names)
    return bool(np.abs(total - 1).max() <= _ROUNDED * len(names))


def effective_counts(codes: Ints, size: int, sample: Sample, units: Units) -> Floats:
    """The rows of each class, or as many equal clusters as theirs are worth (Kish's rule)."""
    if sample.cluster is None:
        return np.bincount(codes, units.frequencies, size).astype(np.float64)
    cells, rows = np.unique(codes * len(units) + sample.cluster, return_counts=True)
    total, squares = (np.bincount(cells // len(units), rows**power, size) for power in (1, 2))
    return total**2 / np.maximum(squares, 1)


def row_units(sample: Sample, units: Units) -> Ints:
    unit = sample.unit_of_row(units)
    return np.arange(len(sample)) if unit is None else unit


def place(sample: Sample) -> str:
    return f"group {listing(sample.label)}" if sample.label else "the data"
