"""Small changes of the weights, from which ABC takes its derivatives."""

from dataclasses import dataclass

import numpy as np

from bootwise.data.parts import Units
from bootwise.schemes.resamples import Weights


@dataclass(frozen=True)
class Nudges:
    """Resample i moves the share `step` of its stratum's weight to unit i."""

    units: Units
    step: float

    @property
    def width(self) -> int:
        return max(1, min(64, 2**23 // len(self.units)))

    def draw(self, start: int, stop: int) -> Weights:
        units = self.units
        stratum = np.repeat(np.arange(len(units.sizes)), units.sizes)
        shrunk = 1 - self.step * (stratum[:, None] == stratum[start:stop])
        weights = units.observed_weights()[:, None] * shrunk
        moved = self.step * units.draws[stratum[start:stop]]
        weights[np.arange(start, stop), np.arange(stop - start)] += moved
        return Weights(weights, units.total)
