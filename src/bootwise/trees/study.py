"""A measure and a builder, run on resamples by the engine."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.data.parts import Units
from bootwise.engine import machine
from bootwise.engine.questions import Question
from bootwise.engine.runner import Runner
from bootwise.messages import warn
from bootwise.schemes.resamples import Weights
from bootwise.schemes.streams import Stream
from bootwise.schemes.worlds import RowWorld
from bootwise.trees.builders import Builder
from bootwise.trees.forest import Finder, Forest
from bootwise.trees.joining import shuffled
from bootwise.trees.measures import Measure

_BYTES_PER_TAXON = 48  # of one resample: its tree, a copy, and its answers at ten scales


@dataclass(frozen=True, eq=False)
class Study:
    measure: Measure
    builder: Builder
    observed: Array  # the measure on the data
    unit: str
    seed: int
    runner: Runner

    def grow(self, batch: Weights, chance: Stream, start: int) -> Array:
        """The rows of a `Forest`, for the resamples from number `start` on."""
        orders = shuffled(chance.key, start, len(batch), self.builder.taxa.alphabetical)
        trees, done = [], 0
        for inputs in self.measure.of(batch.weights):
            trees.append(self.builder.build(inputs, orders[done : done + len(inputs)]))
            done += len(inputs)
        return np.concatenate(trees)

    def _question(self, answer: Callable[[Weights, Stream, int], Array], count: int) -> Question:
        measure = self.measure
        world = RowWorld(Units.plain(measure.n_units), whole=measure.needs_whole)
        cost = measure.cost * self.builder.compiled
        stream = Stream.from_seed(self.seed)
        return Question(answer, count, world, stream, self.runner, measure.width, cost, not cost)

    def question(self, masks: Sequence[int]) -> Question:
        """Does a resample's tree hold each of these groups?"""
        find = Finder(self.builder.taxa, masks)
        return self._question(lambda *given: find(self.grow(*given)), len(masks))

    def forest(self, count: int) -> Forest:
        """The trees of the first level of any `question`."""
        taxa = self.builder.taxa
        if count > (most := machine.memory() // (_BYTES_PER_TAXON * len(taxa))):
            raise ValueError(
                f"n_resamples={count:,} would not fit in memory with {len(taxa):,} taxa. At most "
                f"{most:,} fit here, and 1000 are usually enough."
            )
        parents = np.empty((count, 2 * len(taxa) - 1), np.int32)
        question = self._question(lambda *given: self.grow(*given).T, 0)
        self.runner.run([question.work(*question.ordinary, parents.T)])
        forest = Forest(taxa, parents)
        if len(forest.built) < count:
            self._report_failures(forest, question)
        return forest

    def _report_failures(self, forest: Forest, question: Question) -> None:
        (first,) = question.resamples([int(forest.parents[:, 0].argmin())])
        cause = _undefined(self.measure, next(self.measure.of(first.weights))[0], forest.taxa.names)
        failed = f"{len(forest) - len(forest.built):,} of {len(forest):,} resamples gave no tree"
        if 2 * len(forest.built) < len(forest):
            raise ValueError(f"{failed}. In the first of them {cause}.")
        warn(f"{failed} and are left out of every share. In the first of them {cause}.")

    def is_tied(self, mask: int) -> bool:
        """Whether a group lies on an edge of no length, or parts taxa that the data do not."""
        parts_twins = any(mask & twins not in (0, twins) for twins in self._twins)
        return parts_twins or mask in self.builder.tree.unresolved

    @cached_property
    def _twins(self) -> list[int]:
        """The sets of taxa with the same letters, or the same distances to all taxa."""
        rows, m = self.observed, len(self.builder.taxa)
        if rows.ndim == 1:
            upper = np.zeros((m, m), np.float32)  # single precision hides rounding errors
            upper[np.tri(m, k=-1, dtype=bool).T] = rows / (rows.max() or 1)
            rows = upper + upper.T
        sets = Counter[bytes]()
        for taxon, row in enumerate(rows):
            sets[row.tobytes()] |= 1 << taxon
        return [mask for mask in sets.values() if mask.bit_count() > 1]


def on_the_data(measure: Measure, names: Sequence[Hashable]) -> Array:
    observed: Array = next(measure.of(np.ones((measure.n_units, 1), np.uint8)))[0]
    if observed.ndim == 1 and not np.isfinite(observed).all():
        raise ValueError(f"On the data {_undefined(measure, observed, names)}.")
    return np.ascontiguousarray(observed)


def _undefined(measure: Measure, distances: Floats, names: Sequence[Hashable]) -> str:
    """Name a pair, led by the taxon that is in most of the undefined ones."""
    pairs = np.transpose(np.triu_indices(len(names), 1))[~np.isfinite(distances)]
    if not len(pairs):
        return "the distances are too large to add up. Rescale the data"
    worst = int(np.bincount(pairs.ravel()).argmax())
    other = pairs[(pairs == worst).any(axis=1)][0].sum() - worst
    more = f" (one of {len(pairs):,} such pairs)" if len(pairs) > 1 else ""
    return (
        f"the {measure.name} distance between {names[worst]!r} and {names[other]!r} is "
        f"undefined{more}: {measure.why_undefined}"
    )
