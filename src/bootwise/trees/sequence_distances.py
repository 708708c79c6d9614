"""Distances between aligned sequences, from weighted counts of their differences."""

from collections.abc import Iterator

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import inlined, kernel
from bootwise.trees.alignment import MISSING
from bootwise.trees.measures import Measure, lanes_within

MODELS = ("p", "jc69", "k80", "tn93")

_TILE = 512  # sites whose weights stay in cache while one taxon meets all others
_CHUNK = 2**14  # distances worked out at once, so that temporaries stay in cache
_A, _G, _C, _T = 1, 2, 3, 4

u64 = np.uint64


class SequenceDistance(Measure):
    why_undefined = (
        "they share no site without a gap, or differ too much for the model, or the model needs a "
        "base that never occurs. Use distance 'p', or leave one of them out"
    )

    def __init__(self, codes: Array, unit_of_site: Ints, model: str, *, complete: bool) -> None:
        self.name, self.n_units = model, int(unit_of_site.max()) + 1
        absent = codes == MISSING
        usable = ~(absent.any(axis=0) if complete else absent.all(axis=0))
        if not usable.any():
            raise ValueError(
                "Every site has a gap or an ambiguous letter, so none is left to compare."
                + " Use pairwise deletion of gaps." * complete
            )
        varies = usable & (codes != codes[0]).any(axis=0)
        self._codes = np.ascontiguousarray(codes[:, varies])
        self._unit = unit_of_site[varies]
        self._has_gaps = bool(absent[:, varies].any())
        self._kinds = _kinds_of_difference(model, int(codes.max()), has_gaps=self._has_gaps)
        # For each unit: its usable sites and, as in ape before any deletion, its bases.
        bases = (_A, _G, _C, _T) if model == "tn93" else ()
        per_site = [usable, *((codes == base).sum(axis=0) for base in bases)]
        self._tallies = np.array([np.bincount(unit_of_site, each) for each in per_site])
        self._n_pairs = len(codes) * (len(codes) - 1) // 2
        self._n_kinds = int(self._kinds.max()) + 1
        sums = 2 * self._n_kinds * self._n_pairs
        self.width = lanes_within(max(sums, 8 * self.n_units, 4 * len(self._unit)))
        self.cost = max(sums, self.n_units) // 2

    def of(self, weights: Array) -> Iterator[Floats]:
        tallies = (self._tallies @ weights.astype(np.float64))[:, :, None]
        dtype = _narrowest(weights, tallies[0].max())
        rows = np.zeros((len(self._unit) + 1, weights.shape[1]), dtype)  # the last is padding
        rows[:-1] = weights[self._unit]
        counts = np.empty((self._n_kinds, weights.shape[1], self._n_pairs), dtype)
        count_differences(self._codes, self._kinds, rows, counts)
        step = max(1, _CHUNK // self._n_pairs)
        for start in range(0, weights.shape[1], step):
            lanes = slice(start, start + step)
            yield self._distances(counts[:, lanes], tallies[:, lanes])

    def _distances(self, counts: Array, tallies: Floats) -> Floats:
        sites = tallies[0]
        if self._has_gaps:
            sites, counts = sites - counts[-1], counts[:-1]
            sites[sites < 1e-9 * tallies[0]] = 0  # fractional weights leave rounding errors
        with np.errstate(divide="ignore", invalid="ignore"):
            return _formula(self.name, counts / sites, tallies[1:])


def _narrowest(weights: Array, most: float) -> type[np.number]:
    """The smallest type that adds these weights exactly: a vector register holds more of them."""
    if weights.dtype.kind == "f" and (weights != np.rint(weights)).any():
        return np.float64
    return np.uint16 if most < 2**16 else np.uint32


def _kinds_of_difference(model: str, n_states: int, *, has_gaps: bool) -> Array:
    """kinds[a, b]: transversions or all differences, then transitions, and last gaps."""
    kinds = np.zeros((max(n_states, _T) + 1,) * 2, np.uint8)
    if model in ("k80", "tn93"):
        kinds[_A, _G] = kinds[_G, _A] = 1
        kinds[_C, _T] = kinds[_T, _C] = 2 if model == "tn93" else 1
    if has_gaps:
        kinds[MISSING] = kinds[:, MISSING] = kinds.max() + 1
    return kinds


def _formula(model: str, shares: Floats, bases: Floats) -> Floats:
    """Jukes and Cantor (1969), Kimura (1980), and Tamura and Nei (1993)."""
    q = shares[0]
    if model == "p":
        return q
    if model == "jc69":
        return -0.75 * _log(1 - 4 / 3 * q)
    if model == "k80":
        return -0.5 * _log(1 - 2 * shares[1] - q) - 0.25 * _log(1 - 2 * q)
    a, g, c, t = bases / bases.sum(axis=0)
    purines, pyrimidines = a + g, c + t
    k1, k2 = 2 * a * g / purines, 2 * c * t / pyrimidines
    k3 = 2 * purines * pyrimidines - k1 * pyrimidines - k2 * purines
    return (
        -k1 * _log(1 - shares[1] / k1 - q / (2 * purines))
        - k2 * _log(1 - shares[2] / k2 - q / (2 * pyrimidines))
        - k3 * _log(1 - q / (2 * purines * pyrimidines))
    )


def _log(values: Floats) -> Floats:
    """Exactly at saturation, rounding must not turn an infinite distance into a long one."""
    values[values < 1e-12] = 0
    return np.log(values, out=values)


@kernel
def count_differences(codes: Array, kinds: Array, rows: Array, counts: Array) -> None:
    """counts[kind, resample, pair]: the sum of rows[site, resample] where the pair so differs.

    Most sites of a pair agree. Adding only the others' rows takes a tenth of the arithmetic of a
    matrix product, and no table of sites by pairs.
    """
    (m, n_sites), (n_kinds, width, _) = codes.shape, counts.shape
    sums = np.empty((m, n_kinds, width), counts.dtype)
    found, filled = np.empty(_TILE + 1, np.uint32), np.empty(n_kinds, np.uint32)
    lists = np.empty((n_kinds, _TILE + 3), np.uint32)
    first_pair = 0
    for i in range(m - 1):
        sums[i + 1 :] = 0
        for tile in range(0, n_sites, _TILE):
            for j in range(i + 1, m):
                count = u64(0)
                for site in range(u64(tile), u64(min(tile + _TILE, n_sites))):
                    found[count] = site  # kept only if it counts, so there is no branch to miss
                    count += u64((codes[i, site] != codes[j, site]) | (codes[i, site] == MISSING))
                filled[:] = 0
                for site in found[:count]:
                    kind = kinds[codes[i, site], codes[j, site]]
                    lists[kind, filled[kind]] = site
                    filled[kind] += 1
                for kind in range(n_kinds):
                    _add_rows(rows, lists[kind], filled[kind], sums[j, kind])
        for kind in range(n_kinds):
            for lane in range(width):
                for j in range(u64(m - 1 - i)):
                    counts[kind, lane, u64(first_pair) + j] = sums[u64(i + 1) + j, kind, lane]
        first_pair += m - 1 - i


@inlined
def _add_rows(rows: Array, chosen: Array, count: int, total: Array) -> None:
    chosen[count] = chosen[count + 1] = chosen[count + 2] = len(rows) - 1
    for at in range(0, count, 4):
        a, b, c, d = chosen[at], chosen[at + 1], chosen[at + 2], chosen[at + 3]
        for lane in range(u64(len(total))):
            total[lane] += (rows[a, lane] + rows[b, lane]) + (rows[c, lane] + rows[d, lane])
