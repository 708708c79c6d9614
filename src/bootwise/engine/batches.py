"""The error of a statistic of a series, from leaving out each of its consecutive batches.

The data and every resample are cut into the same batches, so that the bootstrap-t reproduces
the noise of so few, and part of what they miss (Gonçalves and Vogelsang 2011).
"""

import math

import numpy as np

from bootwise.arrays import Floats, length
from bootwise.schemes.blocks import Batches, Joined
from bootwise.schemes.resamples import Resamples
from bootwise.stats.base import Term
from bootwise.stats.summed import SummedTerm


def with_errors(batches: Batches, term: Term, resamples: Resamples) -> Floats:
    """As `Term.with_errors`, which is kept only where the user supplied it."""
    if term.has_errors and not term.has_influence:
        return term.with_errors(resamples)
    if isinstance(term, SummedTerm) and isinstance(resamples, Joined):
        values, left_out = _from_sums(batches, term, resamples)
    else:
        values, left_out = term.evaluate(resamples), _from_rows(batches, term, resamples)
    return np.array([values, length(_centred(left_out), axis=1)])


def influence(batches: Batches, term: Term, resamples: Resamples) -> Floats:
    """As `Term.influence`, with batches for units."""
    if isinstance(term, SummedTerm) and isinstance(resamples, Joined):
        return _centred(_from_sums(batches, term, resamples)[1])
    return _centred(_from_rows(batches, term, resamples))


def _centred(left_out: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return (left_out - left_out.mean(axis=1, keepdims=True)) * math.sqrt(
            1 - 1 / left_out.shape[1]
        )


def _from_rows(batches: Batches, term: Term, resamples: Resamples) -> Floats:
    """[output, batch left out, resample]"""
    if not isinstance(resamples, Joined):  # the data themselves
        starts = range(0, len(batches), batches.width)
        samples = (batches.draw(s, min(s + batches.width, len(batches))) for s in starts)
        return np.hstack([term.evaluate(each) for each in samples])[:, :, None]
    samples = (batches.without(batch, resamples.indices) for batch in range(len(batches)))
    return np.stack([term.evaluate(each) for each in samples], axis=1)


def _from_sums(batches: Batches, term: SummedTerm, resamples: Joined) -> tuple[Floats, Floats]:
    """The values, and the same as `_from_rows`, at a cost of O(1) for each block."""
    sums, n = resamples.batch_sums(batches, term.running_sums), resamples.total
    whole = sums.sum(axis=1)
    with np.errstate(all="ignore"):
        left_out = term.combine(n - batches.sizes[:, None], whole[:, None] - sums)
        return term.combine(n, whole), left_out
