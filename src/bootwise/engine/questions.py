"""Yes-or-no questions, put to resamples of every kind that the problem of regions needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bootwise.arrays import Array, Flags, Floats
from bootwise.engine.runner import Runner, Work
from bootwise.schemes.streams import Stream
from bootwise.schemes.worlds import Batch, Drawn, Source, World

YES, NO, NO_ANSWER = 1, 0, -1

_TENTHS = (5, 6, 7, 8, 9, 11, 12, 13, 14)  # sample sizes beside the data's own
_BATCH_NUMBERS = 2**22


class Stage(IntEnum):
    """The children of a question's stream. Renumbering them would change seeded results."""

    FIRST = 0
    SCALES = 1
    BISECTION = 2
    SECOND = 3
    CHANCE = 4


@dataclass(frozen=True)
class Question:
    """Whether a resample lies in each of several regions.

    ``answer(batch, chance, start)`` returns YES, NO or NO_ANSWER for each (region, resample). It
    may break ties with the children of the stream `chance`, from number `start` on.
    """

    answer: Callable[[Batch, Stream, int], Array]
    n_regions: int
    world: World
    stream: Stream
    runner: Runner
    width: int = 10_000  # the most resamples to answer at once
    cost: int = 0  # as in `Work`
    loops: bool = False

    def work(self, source: Source, stream: Stream, out: Array, *, brief: bool = False) -> Work:
        """The work that fills out[..., resample] with answers."""
        chance = stream.child(Stage.CHANCE)

        def compute(start: int, stop: int) -> Array:
            return self.answer(source.draw(start, stop), chance, start)

        width = min(self.width, max(source.width, 256 * bool(self.cost)))
        return Work(compute, out, width, cost=self.cost, loops=self.loops and not brief)

    def _ask(
        self, sources: Sequence[tuple[Source, Stream]], count: int, *, brief: bool = False
    ) -> Array:
        out = np.empty((len(sources), self.n_regions, count), np.int8)
        pairs = zip(sources, out, strict=True)
        self.runner.run([self.work(*source, own, brief=brief) for source, own in pairs])
        return out

    @property
    def ordinary(self) -> tuple[Source, Stream]:
        stream = self.stream.child(Stage.FIRST)
        return self.world.sampler(stream), stream

    def first_level(self, count: int) -> Array:
        """answers[region, resample]."""
        return self._ask([self.ordinary], count)[0]

    def other_scales(self, count: int) -> tuple[Floats, Array]:
        """The distinct ratios of size other than 1, and answers[scale, region, resample]."""
        sources = {}
        for tenths in _TENTHS:
            stream = self.stream.child(Stage.SCALES).child(tenths)
            ratio, source = self.world.rescaled(tenths, stream)
            if ratio != 1:
                sources[ratio] = source, stream
        if len(sources) < 2:
            raise ValueError(
                "'au' needs resamples of at least three sizes, and these data are too few for "
                "that. Use 'two-level'."
            )
        return np.array(list(sources)), self._ask(list(sources.values()), count)

    def resamples(self, numbers: Sequence[int]) -> list[Batch]:
        """These resamples of the first level again, each alone."""
        source, _ = self.ordinary
        return [source.draw(number, number + 1) for number in numbers]

    def flagged_batches(self, flags: Flags) -> Iterator[tuple[Batch, Flags]]:
        """All resamples of the first level again, each batch with its flags."""
        source, _ = self.ordinary
        for start in range(0, len(flags), source.width):
            own = flags[start : start + source.width]
            yield source.draw(start, start + len(own)), own

    def along(self, ends: Sequence[Batch], fractions: Floats, step: int) -> Array:
        """answers[region, end] at these fractions, multiples of 2**-step, of the way to each."""

        def draw(start: int, stop: int) -> Batch:
            return self.world.along(ends[start:stop], fractions[start:stop], 2**step)

        width = max(1, _BATCH_NUMBERS // (self.world.size * 2 ** (step * self.world.copies_rows)))
        stream = self.stream.child(Stage.BISECTION).child(step)
        return self._ask([(Drawn(width, draw), stream)], len(ends), brief=True)[0]

    def boundary(self, ends: Sequence[Batch], home: int) -> Floats:
        """How far towards each end the first region's answer stops being `home`, by bisection."""
        fractions = np.full(len(ends), 0.5)
        for step in range(1, self.world.steps + 1):
            at_home = self.along(ends, fractions, step)[0] == home
            fractions += np.where(at_home, 0.5, -0.5) / 2**step
        return fractions

    def second_level(self, ends: Sequence[Batch], fractions: Floats, count: int) -> Array:
        """answers[point, region, resample] for resamples drawn from points on the boundary."""
        streams = map(self.stream.child(Stage.SECOND).child, range(len(ends)))
        sources = [
            (self.world.around(end, fraction, stream), stream)
            for end, fraction, stream in zip(ends, fractions, streams, strict=True)
        ]
        return self._ask(sources, count, brief=True)
