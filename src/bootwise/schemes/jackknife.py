"""The ordinary bootstrap's jackknife, for statistics that have no closed form of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.data.parts import Units
from bootwise.schemes.resamples import Indices, Resamples, Weights
from bootwise.schemes.streams import Stream

# Past this many units, random groups are left out instead. With G groups the acceleration has
# an error near 0.4 / G, which moves a limit by a quarter of its Monte Carlo error at B = 9999.
MAX_SINGLE = 1000
_GROUPS = 250
_MAX_POOLS = 20


@dataclass(frozen=True)
class Pools:
    """The runs of jackknife values that are centred together: usually one for each stratum."""

    bounds: Ints
    counts: Floats | None  # how many equal units each value stands for
    units: Ints  # in each pool
    stratified: bool  # the pools are strata of one sample, rather than samples
    strata: int = 1  # in each pool

    @property
    def degrees_of_freedom(self) -> Ints:
        return self.units - self.strata

    @property
    def smallest_sample(self) -> int:
        """Its degrees of freedom."""
        return int((np.sum if self.stratified else np.min)(self.degrees_of_freedom))

    @classmethod
    def of(cls, units: Units) -> "Pools":
        return cls(units.bounds, units.frequencies, units.draws, units.stratified)


class LeaveOut:
    """Resample g leaves out unit g, or group g of the units.

    As weights, the rest of the stratum makes up for what is left out. As indices that cannot be
    done, and shortening a stratum would shift the positions of its rows. So within strata the
    place is taken by one fixed unit of the stratum, and `restore` rescales the values.
    """

    def __init__(self, units: Units, stream: Stream, *, ordered: bool) -> None:
        self._units, self._stream, self._ordered = units, stream, ordered
        self.width = max(1, min(64, 2**23 // len(units)))
        self.pools = Pools.of(units)
        self._group = np.arange(len(units))
        if len(units) > MAX_SINGLE and units.frequencies is None:
            self._form_groups()
        self._group[units.per_unit(units.draws) == 1] = -1  # a stratum keeps its only unit

    def __len__(self) -> int:
        return int(self.pools.bounds[-1])

    @cached_property
    def _shuffled(self) -> Ints:
        """The units in random order within each stratum."""
        units = self._units
        order = self._stream.generator().permutation(len(units))
        stratum = units.per_unit(np.arange(len(units.sizes)))
        return order[np.argsort(stratum[order], kind="stable")]

    def _form_groups(self) -> None:
        sizes, strata = self._units.sizes, 1
        if len(sizes) > _MAX_POOLS:  # each group then takes a few units from many strata
            sizes, strata = sizes.sum(keepdims=True), len(sizes)
        groups = np.minimum(sizes, max(_GROUPS // len(sizes), 50))
        bounds = np.concatenate([[0], groups.cumsum()])
        turn = np.arange(len(self._units)) % np.repeat(groups, sizes)
        self._group[self._shuffled] = np.repeat(bounds[:-1], sizes) + turn
        self.pools = Pools(bounds, None, sizes, self._units.stratified, strata)

    def draw(self, start: int, stop: int) -> Resamples:
        units = self._units
        left_out = self._group == np.arange(start, stop)[:, None]
        remaining = units.total - left_out.sum(axis=1, dtype=np.float64)
        if self._ordered and units.stratified:
            stand_in = np.repeat(self._shuffled[units.bounds[:-1]], units.sizes)
            return Indices(np.where(left_out, stand_in, np.arange(len(units))), units.total)
        if self._ordered:
            return Indices(np.where(left_out, -1, np.arange(len(units))), remaining)
        weights = (1.0 if units.frequencies is None else units.frequencies) - left_out
        if len(units.sizes) > 1:
            kept = np.add.reduceat(weights, units.bounds[:-1], axis=1)
            share = units.draws / units.total * remaining[:, None]
            weights *= np.repeat(share / kept, units.sizes, axis=1)
        return Weights(np.ascontiguousarray(weights.T), remaining)

    def restore(self, values: Floats, estimate: Floats) -> Floats:
        """Put values[output, group] on the scale of leaving out and reweighting."""
        if not (self._ordered and self._units.stratified):
            return values
        pools = self.pools
        stretch = pools.units / np.maximum(pools.degrees_of_freedom, 1)
        centre = estimate[:, None]
        return centre + (values - centre) * np.repeat(stretch, np.diff(pools.bounds))
