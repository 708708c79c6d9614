"""Which coefficients the rows of a resample determine."""

from functools import cached_property

import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import Rows, pivots_of, unpacked

_SUSPECT = 1e-5  # a pivot only hints at a null direction; the eigenvalues decide
_NULL = 1e-12


class RankTest:
    def __init__(self, design: Rows) -> None:
        self._design = design

    @cached_property
    def _witnesses(self) -> tuple[Ints, Rows]:
        """A few rows, spread by leverage. If those drawn have full rank, so has the resample."""
        x = self._design.x
        leverage = np.cumsum(np.einsum("ij,ij->i", x, x))
        marks = np.linspace(0, leverage[-1], 3 * self._design.p + 20, endpoint=False)
        rows = np.unique(leverage.searchsorted(marks, "right"))
        return rows, Rows(x[rows])

    def is_deficient(self, batch: Batch) -> Flags:
        if len(batch) == 1 and batch.weights.all():  # the data's own rank is checked by `Basis`
            return np.zeros(1, bool)
        rows, few = self._witnesses
        deficient = np.isnan(pivots_of(_gram(few, batch.weights[rows]), _SUSPECT)[-1])
        if deficient.any():
            deficient[deficient] = self.null_spaces(batch.weights[:, deficient]).any(axis=(1, 2))
        return deficient

    def null_spaces(self, weights: Array) -> Floats:
        """[lane, :, j]: a direction that the rows drawn cannot see, or zeros."""
        gram = _gram(self._design, weights)
        null = np.zeros(gram.shape[::-1])
        suspect = np.isnan(pivots_of(gram, _SUSPECT)[-1])
        values, vectors = np.linalg.eigh(np.moveaxis(gram[:, :, suspect], -1, 0))
        null[suspect] = vectors * (values <= _NULL * values[:, -1:])[:, None]
        return null


def _gram(design: Rows, weights: Array) -> Floats:
    return unpacked(design.cross_products(weights != 0), design.p)
