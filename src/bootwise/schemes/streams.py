"""Seeds, and the tree of independent random streams that grows from one."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral

import numpy as np

from bootwise.arrays import Array
from bootwise.schemes.draws import derive

Seed = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None


class Purpose(IntEnum):
    """The children of a part's stream. Renumbering them would change seeded results."""

    UNITS = 0
    VARIATES = 1
    JACKKNIFE = 2
    NESTED = 3


def resolve_seed(rng: Seed) -> int:
    """An integer that replays the run. A generator is advanced, as SciPy advances it."""
    if isinstance(rng, Integral) and not isinstance(rng, bool) and rng >= 0:
        return int(rng)
    if isinstance(rng, np.random.RandomState):
        return int(rng.randint(2**53, dtype=np.int64))
    if rng is None or isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**49))  # exact in JSON and spreadsheets
    raise ValueError(f"rng must be a whole number of 0 or more, a Generator or None, not {rng!r}.")


@dataclass(frozen=True)
class Stream:
    key: np.uint64

    @classmethod
    def from_seed(cls, seed: int) -> "Stream":
        return cls(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])

    def child(self, number: int) -> "Stream":
        return Stream(np.uint64(derive(self.key, int(number))))

    def generator(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(int(self.key)))

    def variates(
        self, start: int, stop: int, chunk: int, draw: Callable[[np.random.Generator], Array]
    ) -> Array:
        """Variates for resamples start to stop, from one generator for each fixed chunk.

        `draw` returns a whole chunk, with the resamples on its last axis.
        """
        numbers = range(start // chunk, (stop - 1) // chunk + 1)
        chunks = [draw(self.child(number).generator()) for number in numbers]
        joined = chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=-1)
        return np.ascontiguousarray(joined[..., start % chunk : start % chunk + stop - start])
