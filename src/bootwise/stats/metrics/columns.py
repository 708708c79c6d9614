"""What the truth and the predictions hold: classes, models and probabilities.

These are read from the whole table, so that all groups agree on them.
"""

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
from bootwise.messages import counted, listing, unknown, warn

Names = tuple[Hashable, ...]
Arguments = ParamSpec("Arguments")
Found = TypeVar("Found")

_ROUNDED = 0.006  # how far a probability saved with two decimals may be off
_SEVERAL = (
    "Compare models of several classes in a dict, as in "
    "{'a': ('log_loss', ['y', 'a_0', 'a_1', 'a_2']), 'b': ...}."
)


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


@once_per_table
def check_direction(
    table: Table, truth: Hashable, model: Hashable, positive: int, metric: str
) -> None:
    """Unless the classes are 0 and 1, the one that was taken as positive may be the wrong one."""
    own = classes(table, truth)
    if len(own.labels) != 2 or own.labels in ([0, 1], [-1, 1]):
        return
    with np.errstate(all="ignore"):
        z = np.corrcoef(own.codes == positive, table.numbers(model))[0, 1] * np.sqrt(table.n_rows)
    if z < -3:
        taken, other = own.labels[positive], own.labels[1 - positive]
        warn(
            f"The scores in {table.describe(model)} were taken to be for {taken!r}, but are higher "
            f"for {other!r}. If they are for that class, use "
            f"bw.stats.metric({metric!r}, pos_label={other!r})."
        )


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
def scored_models(table: Table, truth: Hashable, names: Names) -> dict[Hashable, Names]:
    """Each model's scores: one column, or one for each class in their order."""
    labels = classes(table, truth).labels
    found: dict[Hashable, Names] = {}
    for title, own in by_array(table, names).items():
        if len(labels) <= 2 and not (len(own) == 2 and adds_to_one(table, own)):
            found |= {name: (name,) for name in own}
        elif len(labels) <= 2 or (len(own) == len(labels) and table.titles is not None):
            found[title] = named_for_classes(own, labels) or own
        else:
            return {None: _one_model(table, names, labels)}
    return found


def _one_model(table: Table, names: Names, labels: Sequence[Any]) -> Names:
    """Loose columns could as well be several models, beside a truth with a stray label."""
    start = f"The truth, which is the first column, has {len(labels):,} classes"
    if len(names) != len(labels):
        raise ValueError(
            f"{start}. A model then needs a column for each, in sorted order, but has "
            f"{counted(len(names), 'column')}: {listing(names)}. For one class against the rest, "
            f"pass truth == label. {_SEVERAL}"
        )
    named = named_for_classes(names, labels)
    if named is None and not adds_to_one(table, names):
        raise ValueError(
            f"{start}: {listing(labels, 4)}. The columns {listing(names)} are not named for them "
            "and do not add up to 1. If they are one model's scores, end each name in its class. "
            f"{_SEVERAL}"
        )
    return named or names


def column_for(model: Names, positive: int, labels: Sequence[Any]) -> Hashable:
    """Of a model of two classes, the column that scores the positive one."""
    return model[positive if len(model) == len(labels) else -1]


def named_for_classes(names: Names, labels: Sequence[Any]) -> Names | None:
    """In class order, if all end in their class or all begin with it: "p_cat", "p1", "Cat %"."""
    if len(names) != len(labels):
        return None
    for side in (slice(None, None, -1), slice(None)):
        texts = [str(label)[side] for label in labels]
        named = {_opening(str(name)[side], texts): name for name in names}
        if len(named) == len(labels) and None not in named:
            return tuple(named[code] for code in range(len(labels)))
    return None


def _opening(name: str, texts: Sequence[str]) -> int | None:
    """Which text opens the name, as whole words or numbers: the longest, then the best spelled."""
    fits = []
    for code, text in enumerate(texts):
        head, seam = name[: len(text)], name[len(text) - 1 : len(text) + 1]
        is_cut = len(seam) == 2 and (seam.isalpha() or seam.isdigit())
        if head.casefold() == text.casefold() and not is_cut:
            fits.append((len(text), head == text, code))
    return max(fits)[2] if fits else None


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


def place(sample: Sample) -> str:
    return f"group {listing(sample.label)}" if sample.label else "the data"
