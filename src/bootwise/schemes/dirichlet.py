"""The Bayesian bootstrap: Dirichlet weights within each stratum (Rubin 1981)."""

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel
from bootwise.data.parts import Units
from bootwise.schemes.base import Scheme, Setting
from bootwise.schemes.draws import draw_uniforms
from bootwise.schemes.resamples import Weights
from bootwise.schemes.streams import Purpose, Stream


class Dirichlet(Scheme):
    """The scheme of `bayesian_bootstrap`."""

    fractional = True

    def sampler(self, setting: Setting) -> "DirichletSampler":
        return DirichletSampler(setting.part.units, setting.stream)


@kernel
def _normalise(gammas: Array, bounds: Ints, totals: Ints, weights: Floats) -> None:
    """Scale each resample's variates so that stratum j's add up to totals[j]."""
    factor = np.empty(gammas.shape[1])
    for stratum in range(len(totals)):
        factor[:] = 0.0
        for unit in range(bounds[stratum], bounds[stratum + 1]):
            for b in range(len(factor)):
                factor[b] += gammas[unit, b]
        for b in range(len(factor)):
            factor[b] = totals[stratum] / factor[b]
        for unit in range(bounds[stratum], bounds[stratum + 1]):
            for b in range(len(factor)):
                weights[unit, b] = gammas[unit, b] * factor[b]


class DirichletSampler:
    def __init__(self, units: Units, stream: Stream) -> None:
        self._units, self._stream = units, stream.child(Purpose.VARIATES)
        n = len(units)
        # Within the cache where that leaves vector registers busy, and within 100 MB otherwise.
        self.width = min(2000, 32 * (2**11 // n)) or max(1, min(32, 2**23 // n))

    def _gammas(self, generator: np.random.Generator) -> Floats:
        units = self._units
        assert units.frequencies is not None
        shapes = units.frequencies + (0 if units.pseudo_counts is None else units.pseudo_counts)
        return generator.standard_gamma(shapes[:, None], (len(units), self.width))

    def draw(self, start: int, stop: int) -> Weights:
        units = self._units
        gammas: Array
        if units.frequencies is None:
            # An exponential is minus the log of a uniform; the sign cancels in the normalising.
            gammas = np.empty((len(units), stop - start), np.float32)
            draw_uniforms(self._stream.key, start, gammas)
            np.log(gammas, out=gammas)
        else:
            gammas = self._stream.variates(start, stop, self.width, self._gammas)
        weights = np.empty(gammas.shape)
        _normalise(gammas, units.bounds, units.draws, weights)
        return Weights(weights, units.total)
