"""The wild bootstrap's random multipliers, of mean 0 and variance 1."""

import math
from collections.abc import Iterable

import numpy as np

from bootwise.arrays import Floats
from bootwise.compiled import kernel
from bootwise.messages import choose
from bootwise.schemes.draws import derive, uniform
from bootwise.schemes.resamples import Weights
from bootwise.schemes.streams import Purpose, Stream

_ROOT5 = math.sqrt(5)
# Each law's values, and the probability up to and including each but the last.
_LAWS = {
    "rademacher": ([-1.0, 1.0], [0.5]),
    "mammen": ([(1 - _ROOT5) / 2, (1 + _ROOT5) / 2], [(5 + _ROOT5) / 10]),
    "webb": (np.sqrt([1.5, 1, 0.5, 0.5, 1, 1.5]) * np.repeat([-1, 1], 3), np.arange(1, 6) / 6),
}
_ENOUGH_FOR_SIGNS = 12  # units: their signs then make 4,096 patterns


def check_weights(weights: str) -> str:
    return choose("weights", weights, ("auto", *_LAWS))


@kernel
def _draw(key: np.uint64, first: int, values: Floats, edges: Floats, out: Floats) -> None:
    keys, u = np.empty(out.shape[1], np.uint64), np.empty(out.shape[1])
    for b in range(len(keys)):
        keys[b] = derive(key, first + b)
    for unit in range(len(out)):
        for b in range(len(keys)):
            u[b], out[unit, b] = uniform(keys[b], unit), values[0]
        for k in range(len(edges)):
            edge, value = edges[k], values[k + 1]
            for b in range(len(keys)):
                out[unit, b] = value if u[b] > edge else out[unit, b]


class Multipliers:
    """A sampler whose weights are one independent multiplier for each unit."""

    def __init__(self, weights: str, n_units: int, stream: Stream) -> None:
        usual = "rademacher" if n_units >= _ENOUGH_FOR_SIGNS else "webb"
        self.law = usual if weights == "auto" else weights
        self._values, self._edges = map(np.array, _LAWS[self.law])
        self._n, self._key = n_units, stream.child(Purpose.UNITS).key
        self.width = max(8, 2**16 // n_units)

    def draw(self, start: int, stop: int) -> Weights:
        out = np.empty((self._n, stop - start))
        _draw(self._key, start, self._values, self._edges, out)
        return Weights(out, self._n)


def described(samplers: Iterable[Multipliers], unit: str) -> str:
    laws = " or ".join(sorted({each.law.title() for each in samplers}))
    return f"residuals, with a {laws} weight for each {unit}"
