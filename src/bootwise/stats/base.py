"""What a statistic is to the engine."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bootwise.arrays import Floats, Ints, length
from bootwise.data.dataset import Columns, as_list
from bootwise.data.parts import Sample, Units
from bootwise.messages import counted, listing
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.schemes.streams import Stream


@dataclass(frozen=True)
class Ranked:
    """A quantile's column in order. `cumulative` counts the rows, where some stand for many."""

    probability: float
    values: Floats
    cumulative: Floats | None = None
    design_effect: float = 1.0  # how many rows in clusters are worth one independent row

    def __len__(self) -> int:
        return len(self.values) if self.cumulative is None else int(self.cumulative[-1])

    def at(self, ranks: Floats) -> Floats:
        """The values of these ranks, counted from 0."""
        if self.cumulative is None:
            return self.values[ranks.astype(np.int64)]
        return self.values[np.searchsorted(self.cumulative, ranks, "right")]


@dataclass(frozen=True)
class Proportion:
    """A mean or sum of a 0/1 column: `scale` times the share of ones."""

    rows: float
    units: float
    scale: float = 1.0


@dataclass(frozen=True)
class Curve:
    """Marks outputs as the points of a curve, labelled by their x, and holds what was fitted."""

    names: tuple[str, str]
    x: Floats | None = None
    y: Floats | None = None
    setting: str = ""  # the amount of smoothing

    @classmethod
    def of(cls, names: Sequence[Hashable], x: Floats, y: Floats) -> "Curve":
        across, up = (
            own if isinstance(own, str) else axis for own, axis in zip(names, "xy", strict=True)
        )
        return cls((across, up), x, y)


@dataclass(frozen=True)
class Traits:
    """What is known of a statistic, for the choice of an interval."""

    bounds: tuple[float, float] | None = None  # its range, if that is known
    scale: Literal["plain", "atanh", "log1p"] = "plain"  # on which it is studentized
    studentize: bool = False  # the bootstrap-t is its best interval
    smooth: bool = False  # it has derivatives in the weights, as ABC needs
    leveraged: bool = False  # a few units far out among the covariates may decide it
    lone: bool = False  # it is not determined without some one unit
    sparse: bool = False  # all but a few of its units are 0
    spread_power: int = 0  # 2 for a variance, 1 for a standard deviation
    denominator_score: float = np.inf  # a signed denominator's distance from 0, in its errors
    never_negative: bool = False  # on any resample of these data
    proportion: Proportion | None = None
    trials: float | None = None  # for a metric in a fixed range, the scarce units it rests on
    step: float = 0.0  # for a metric of labels, how far one row moves it
    rarest: float = 0.0  # for a metric of scores, the units of the rarest class
    ranked: Ranked | None = None
    curve: Curve | None = None


UNBOUNDED = (-np.inf, np.inf)
Group = tuple[Sample, Columns, Units]


class Term(ABC):
    """A statistic bound to a sample: a function of the resample alone.

    Values have the shape (outputs, resamples) and are measured from `origin`, so that data far
    from zero lose no digits. Only `evaluate` and `simulated` are required; the rest are faster
    ways to what the engine could otherwise work out from them.
    """

    traits = Traits()
    origin = 0.0
    outputs: tuple[Hashable, ...] | None = None  # their labels; None for a single number
    estimate: Floats
    needs_order = False  # it reads `Indices`
    compiled = False  # it releases the GIL, so threads help
    loops = False  # it calls Python once for each resample
    has_errors = False  # `with_errors` works
    lean_errors = False  # and needs no (units, resamples) temporaries
    has_influence = False  # `influence` works
    has_shortcut = False  # `draw_directly` works
    n_rows = 0  # that `influence` works through, if they are more than the units
    footprint = 0  # working memory for each resample, in bytes

    @abstractmethod
    def evaluate(self, resamples: Resamples) -> Floats: ...

    @abstractmethod
    def simulated(self, data: Simulated) -> Floats:
        """The values on new data sets."""

    def traits_of(self, output: Hashable | None) -> Traits:
        return self.traits

    def with_errors(self, resamples: Resamples) -> Floats:
        """[0]: the values. [1]: the standard error of each, from its own resample."""
        return np.array([self.evaluate(resamples), length(self.influence(resamples), axis=1)])

    def influence(self, resamples: Resamples) -> Floats:
        """(outputs, units, resamples), whose squares add up over units to the variance."""
        raise NotImplementedError

    def leave_one_out(self) -> Floats | None:
        """The (outputs, units) jackknife values, if they have a closed form."""
        return None

    def nudged(self, step: float) -> Floats | None:
        """The (outputs, units) values under `Nudges`, if they have a closed form."""
        return None

    def draw_directly(self, stream: Stream, start: int, stop: int) -> Floats:
        """Replicates from their exact law, with no weights drawn."""
        raise NotImplementedError

    def scale_totals(self) -> None:
        """From now on, scale a total over fewer units up to all. Built-ins always do."""
        return

    def depends_on_size(self, size: int) -> bool:
        """Whether, even so, it estimates something else on about `size` units than on more."""
        return False

    def held_out(self, fold: Ints) -> tuple[Floats, Floats] | None:
        """For a curve: each row's prediction from the other folds, and its residual from that."""
        return None


class Statistic(ABC):
    """A statistic before it has met any data."""

    name: str
    numeric = False  # it reads columns as numbers
    pairs = False  # it takes the samples of a tuple as paired columns
    has_truth = False  # its first column is the truth, with which it compares the others
    joint = False  # it takes independent samples all at once
    as_rows = False  # no row of its data may stand for several

    def of_weights(self) -> "Statistic":
        """Itself, in a form that takes fractional weights."""
        return self

    def across(self, groups: Iterable[Group]) -> "Statistic":
        """Itself, with whatever it chooses from the data chosen once for all groups."""
        return self

    @abstractmethod
    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        """Its terms, by the column that each reads; under None if there is just one.

        Only a joint statistic is given more than one sample, each with its columns.
        """


class BuiltIn(Statistic):
    """A statistic of one column, applied to each, or of exactly two if it `pairs`."""

    numeric = True

    @abstractmethod
    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term: ...

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        readings = self.readings(as_list(columns[0]))
        return {label: self.term(samples[0], names, units) for label, names in readings.items()}

    def readings(self, names: list[Hashable]) -> dict[Hashable | None, list[Hashable]]:
        """The columns that each of its terms reads, under that term's label."""
        if self.pairs and len(names) != 2:
            raise ValueError(
                f"{self.name!r} needs two columns, but was given {counted(len(names), 'column')}: "
                f"{listing(names)}. Name the two with columns."
            )
        if self.pairs or len(names) == 1:
            return {None: names}
        return {name: [name] for name in names}

    def __repr__(self) -> str:
        return f"<statistic {self.name}>"


def scaled_influence(values: Floats, weights: Floats, units: Units) -> Floats:
    """Centre values[..., unit, resample] in each stratum, and scale them for `Term.influence`.

    The values are derivatives of the statistic with respect to each unit's weight.
    """
    values = np.where(weights > 0, values, 0.0)
    sums = np.add.reduceat(values * weights, units.bounds[:-1], axis=-2)
    centred = values - np.repeat(sums / units.draws[:, None], units.sizes, axis=-2)
    correction = units.per_unit(units.draws / np.maximum(units.draws - 1, 1))
    scaled: Floats = centred * np.sqrt(weights * correction[:, None])
    return scaled


def sum_by_unit(values: Floats, unit: Ints, n_units: int) -> Floats:
    sums = np.zeros((n_units, values.shape[1]))
    np.add.at(sums, unit, values)
    return sums
