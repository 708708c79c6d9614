"""The standard error of each replicate, from that resample alone, for the bootstrap-t."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bootwise.arrays import Floats, length
from bootwise.engine import batches
from bootwise.engine.job import Job, stacked
from bootwise.engine.runner import Work
from bootwise.schemes.blocks import Batches, BlockSampler
from bootwise.schemes.jackknife import LeaveOut
from bootwise.schemes.multinomial import nested
from bootwise.schemes.resamples import Indices, Resamples, Weights
from bootwise.schemes.streams import Purpose
from bootwise.stats.base import Term, scaled_influence

# A statistic with no error of its own gets a jackknife inside each resample. Past this many
# units, or where the jackknife is inconsistent, it gets this many nested resamples instead.
NESTED_RESAMPLES = 100
_INFLUENCE_BYTES = 400  # temporaries for each unit of each resample


def replication_with_errors(job: Job, chosen: Collection[Term], out: Floats, first: int) -> Work:
    """The work that puts replicates in out[0], and the chosen terms' own errors in out[1]."""

    def both(term: Term, batch: Resamples) -> Floats:
        if term in chosen:
            return _with_errors(job, term, batch)
        values = term.evaluate(batch)
        return np.array([values, np.full_like(values, np.nan)])

    def compute(start: int, stop: int) -> Floats:
        batch = job.resamples(start, stop)
        return stacked([both(term, batch) for term in job.terms], axis=1)

    footprint = 0 if all(term.lean_errors for term in chosen) else _footprint(job)
    return job.work(compute, out, job.sampler.width, first=first, footprint=footprint)


def replay_errors(job: Job, term: Term, count: int) -> Floats:
    """[0, output, b]: one term's replicates, drawn again; [1, output, b]: their errors."""
    own = replace(job, terms=[term])

    def by_nesting(start: int, stop: int) -> Floats:
        batch = own.resamples(start, stop)
        return np.array([term.evaluate(batch), length(_influence(own, batch, start), axis=1)])

    def by_refitting(start: int, stop: int) -> Floats:
        data = job.sampler.draw(start, stop)
        assert not isinstance(data, Weights | Indices)
        errors = [_plain_errors(job.rebound(term, data.table(i))) for i in range(len(data))]
        return np.array([term.simulated(data), np.transpose(errors)])

    out = np.empty((2, len(term.estimate), count))
    if job.model is None and (term.has_errors or _batches(job)):
        work = replication_with_errors(own, [term], out, 0)
    else:
        compute = by_nesting if job.model is None else by_refitting
        work = Work(compute, out, job.sampler.width, loops=True)
    job.runner.run([work])
    return out


def observed_errors(job: Job, term: Term, replicates: Floats) -> Floats:
    """The estimate's errors by the same rule; the run's own spread stands in for a nested one."""
    if job.model is not None:
        return _plain_errors(job.rebound(term, job.model.table))
    if term.has_errors or _batches(job):
        return _with_errors(job, term, job.observed)[1][:, 0]
    own = replace(job, terms=[term])
    return _plain_errors(own) if _suits_jackknife(own) else length(_deviations(replicates), axis=1)


def combination_errors(
    job: Job, outputs: list[int], slopes: Floats, own_slopes: Floats, replicates: Floats
) -> tuple[Floats, float]:
    """The error of the sum of slopes[k, b] * outputs[k] in each resample b, and on the data."""
    if job.model is not None:
        raise ValueError(
            "A parametric scheme cannot studentize a contrast of statistics that share their "
            "rows. Use method='bca'."
        )
    terms = list(dict.fromkeys(job.term_of[output] for output in outputs))
    own = replace(job, terms=terms)
    kept = [output for term in terms for output in job.outputs_of[term]]
    rows = [kept.index(output) for output in outputs]

    def combined(influence: Floats, weights: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return length((influence * weights[:, None, :]).sum(axis=0))

    def compute(start: int, stop: int) -> Floats:
        influence = _influence(own, own.resamples(start, stop), start)
        return combined(influence[rows], slopes[:, start:stop])

    out = np.empty(slopes.shape[1])
    job.runner.run([own.work(compute, out, job.sampler.width, footprint=_footprint(job))])
    if _has_influence(own) or _suits_jackknife(own):
        observed = _influence(own, job.observed, 0)[rows]
    else:
        observed = _deviations(replicates[outputs])[:, :, None]
    return out, float(combined(observed, own_slopes[:, None])[0])


def _batches(job: Job) -> Batches | None:
    """Under a block scheme they are left out whole, in place of single rows."""
    return job.plan.deletions if isinstance(job.plan, BlockSampler) else None


def _with_errors(job: Job, term: Term, batch: Resamples) -> Floats:
    own = _batches(job)
    return batches.with_errors(own, term, batch) if own else term.with_errors(batch)


def _footprint(job: Job) -> int:
    return _INFLUENCE_BYTES * max(len(job.units), *(term.n_rows for term in job.terms))


def _plain_errors(job: Job) -> Floats:
    (term,) = job.terms
    if term.has_errors:
        return term.with_errors(job.observed)[1][:, 0]
    return length(_influence(job, job.observed, 0), axis=1)[:, 0]


def _has_influence(job: Job) -> bool:
    return bool(_batches(job)) or all(term.has_influence for term in job.terms)


def _influence(job: Job, batch: Resamples, first: int) -> Floats:
    """(outputs, any, resamples), whose squares add up over the middle axis to the variance."""
    if own := _batches(job):
        return stacked([batches.influence(own, term, batch) for term in job.terms])
    if _has_influence(job):
        return stacked([term.influence(batch) for term in job.terms])
    lanes = range(len(batch))
    if _suits_jackknife(job):
        return _inner_jackknife(job, batch)
    inner = [nested_replicates(job, batch, lane, first + lane, NESTED_RESAMPLES) for lane in lanes]
    return np.moveaxis(_deviations(np.array(inner)), 0, -1)


def _suits_jackknife(job: Job) -> bool:
    """A statistic that takes only a few jackknife values, as a quantile does, is not smooth."""
    if job.units.frequencies is not None or len(job.units) > NESTED_RESAMPLES:
        return False
    if any(term.traits.ranked is not None for term in job.terms):
        return False
    values = np.sort(job.jackknife.values, axis=1)
    distinct = 1 + (values[:, 1:] != values[:, :-1]).sum(axis=1)
    return bool((distinct >= min(4 * len(job.units.sizes), len(job.units))).all())


def _inner_jackknife(job: Job, batch: Resamples) -> Floats:
    units = job.units
    plan = LeaveOut(units, job.stream.child(Purpose.JACKKNIFE), ordered=True)
    pattern = plan.draw(0, len(plan))
    assert isinstance(pattern, Indices)
    values = []
    for lane in range(len(batch)):
        indices = np.where(pattern.indices < 0, -1, batch.units_of(lane)[pattern.indices])
        values.append(plan.restore(job.evaluate(Indices(indices, pattern.total)), job.estimate))
    slopes = np.stack(values, axis=-1) * units.per_unit(1 / units.draws - 1)[:, None]
    with np.errstate(invalid="ignore"):
        return scaled_influence(slopes, np.ones((len(units), 1)), units)


def nested_replicates(job: Job, batch: Resamples, lane: int, number: int, count: int) -> Floats:
    """(outputs, count) from resampling one resample, whose number in the run is `number`."""
    sampler = nested(job.units, job.stream.child(Purpose.NESTED).child(number), batch, lane)
    starts = range(0, count, sampler.width)
    return np.hstack([job.evaluate(sampler.draw(s, min(s + sampler.width, count))) for s in starts])


def _deviations(values: Floats) -> Floats:
    """Scaled so that their length along the last axis is the sd of the finite values."""
    finite = np.isfinite(values)
    count = finite.sum(axis=-1, keepdims=True)
    with np.errstate(all="ignore"):
        values = np.where(finite, values, 0)
        centred = (values - values.sum(axis=-1, keepdims=True) / count) * finite
        scaled: Floats = centred / np.sqrt(count - 1)
    return scaled
