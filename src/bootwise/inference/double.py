"""The double bootstrap: percentile limits at levels that a second bootstrap calibrates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bootwise.arrays import Floats
from bootwise.engine.errors import nested_replicates
from bootwise.engine.job import Job
from bootwise.engine.runner import Work
from bootwise.inference.evidence import Empirical, Evidence
from bootwise.inference.limits import Limits
from bootwise.inference.resampled import at_levels, beyond_ranks

OUTER = 2000  # of the run's resamples, each resampled
INNER = 1000  # times


def inner_shares(evidence: Sequence[Evidence]) -> Floats:
    """(components, outer resamples): the share of inner replicates below the estimate."""
    if evidence[0].is_parametric:
        raise ValueError("The double bootstrap needs rows or clusters. Use method='bca'.")
    jobs = {number: job for each in evidence for number, job in each.jobs.items()}

    def compute(number: int, _: int) -> Floats:
        inner = {key: _inner(job, number) for key, job in jobs.items()}
        shares = []
        for each in evidence:
            own = Empirical(each.component.value(lambda leaf: inner[leaf.job][leaf.index]))
            tolerance = 0 if each.mostly_failed else each.tolerance
            shares.append([own.share_below(each.estimate, tolerance)])
        return np.array(shares)

    out = np.empty((len(evidence), min(OUTER, len(evidence[0].replicates))))
    next(iter(jobs.values())).runner.run([Work(compute, out, 1, noun="outer resample")])
    return out


def _inner(job: Job, number: int) -> Floats:
    return nested_replicates(job, job.resamples(number, number + 1), 0, number, INNER)


def double(evidence: Evidence, shares: Floats) -> Limits:
    kept = evidence.kept
    own = Empirical(shares if isinstance(kept, slice) else shares[kept[: len(shares)]])

    def cautions(alpha: Floats) -> list[str]:
        levels = own.quantile(alpha)
        if levels.min() > 0 and levels.max() < 1:
            return beyond_ranks(alpha, own.size)
        return [
            "Calibration ran out of replicates: even their whole range covers less often than "
            "asked. The sample is too small for the double bootstrap; use method='auto'."
        ]

    return replace(at_levels("double", evidence, own.quantile), cautions=cautions)
