"""Average the predictive distributions of refits: Fushiki's bootstrap, and a steadier form."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bootwise.arrays import Flags, Floats, Ints
from bootwise.assembly import assemble
from bootwise.data.containers import wrap
from bootwise.data.dataset import DataOptions
from bootwise.data.parts import Units
from bootwise.data.table import Table
from bootwise.engine.job import narrowed
from bootwise.engine.runner import Runner, Work
from bootwise.models.estimate import Estimate
from bootwise.models.families.categorical import Multinomial
from bootwise.models.families.continuous import Gaussian
from bootwise.models.fitter import Fits, Fitter, Status
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import blocks
from bootwise.models.predictors.conjugate import conjugate
from bootwise.models.predictors.ensemble import Ensemble, Recipe, log_sum
from bootwise.models.statistic import Refit, RefitTerm, footprint
from bootwise.schemes.multinomial import multinomial
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.streams import Purpose, Stream

_RUNAWAY = 4.0  # a change in the log mean of some row
_TROUBLING = 0.05  # the share of refits dropped or separated that earns a warning


@dataclass(frozen=True)
class Source:
    """Numbered resamples of a fit's data."""

    estimate: Estimate
    draw: Callable[[int, int], Batch]
    count: int
    best_width: int
    runner: Runner

    @classmethod
    def of(
        cls,
        estimate: Estimate,
        count: int,
        stream: Stream,
        runner: Runner,
        scheme: Parametric | None = None,
    ) -> "Source":
        """The same resamples that the fit's `bootstrap` draws from this stream."""
        data, y = estimate.data, estimate.y[:, 0]
        if scheme is not None:
            model = scheme.fit(Table([wrap(y)]), stream.child(0).child(Purpose.VARIATES))

            def simulate(start: int, stop: int) -> Batch:
                return Batch.unweighted(np.array(model.draw(start, stop).column(0).T, order="C"))

            return cls(estimate, simulate, count, model.width, runner)
        if data.strata is None and data.cluster is None:  # assembling would outlast small refits
            plain = multinomial(Units(np.array([0, len(y)])), stream.child(0), ordered=False)

            def redraw(start: int, stop: int) -> Batch:
                return Batch(plain.draw(start, stop).weights, estimate.y)

            return cls(estimate, redraw, count, plain.width, runner)
        options = DataOptions(strata=data.strata, cluster=data.cluster)
        (job,) = assemble(y, Refit(estimate), options, None, stream, runner).jobs
        (term,) = job.terms
        assert isinstance(term, RefitTerm)

        def resample(start: int, stop: int) -> Batch:
            return term.batch(job.resamples(start, stop))

        return cls(estimate, resample, count, job.sampler.width, runner)

    @cached_property
    def width(self) -> int:
        return narrowed(self.best_width, footprint(self.estimate))

    def map(self, compute: Callable[[Batch], Floats], n_outputs: int) -> Floats:
        out = np.empty((n_outputs, self.count))
        cost = self.estimate.n * self.estimate.family.built_in
        work = Work(lambda *span: compute(self.draw(*span)), out, self.width, cost=cost)
        self.runner.run([work])
        return out

    def held_out(self, ensemble: Ensemble, lanes: Ints) -> Floats:
        """Each row's log density under the members that did not see it; NaN if there are none.

        Member j of the ensemble was fitted to resample lanes[j].
        """
        estimate = self.estimate
        x, offset = estimate.likelihood.design.x, estimate.data.offset
        total, counts = np.full(estimate.n, -np.inf), np.zeros(estimate.n)
        for start in range(0, self.count, self.width):
            stop = min(start + self.width, self.count)
            chosen = np.flatnonzero((lanes >= start) & (lanes < stop))
            if not len(chosen):
                continue
            own, weights = ensemble.members(chosen), self.draw(start, stop).weights
            for rows in blocks(estimate.n, len(chosen)):
                unseen = weights[rows][:, lanes[chosen] - start] == 0
                z = own.at(x, offset, rows)
                densities = np.where(unseen, own.law.logpdf(estimate.y[rows], z), -np.inf)
                total[rows] = np.logaddexp(total[rows], log_sum(densities))
                counts[rows] += unseen.sum(axis=1)
        return total - np.log(counts)


def textbook(source: Source) -> Recipe:
    """The paper's: the mean of the plug-in densities of the refits."""
    estimate = source.estimate

    def refit(batch: Batch) -> Floats:
        fits = _fits(estimate.fitter, batch)
        return np.vstack([fits.theta, fits.status])

    estimate.require_maximum()
    out = source.map(refit, estimate.size + 1)
    usable, counts = _tally(out[-1])
    cautions = []
    if counts["n_failed"] > _TROUBLING * source.count:
        cautions.append(
            f"{counts['n_failed']:,} of {source.count:,} resamples could not be fitted and are "
            "left out; they probably lack a rare level. The 'auto' predictor keeps them."
        )
    if counts["n_separated"] > _TROUBLING * source.count:
        cautions.append(
            f"{counts['n_separated']:,} of {source.count:,} resamples are separated, and predict "
            "with near certainty. The 'auto' predictor guards against that."
        )
    return Recipe([Ensemble.of(estimate.family, out[:-1, usable])], counts, tuple(cautions))


def stabilized(source: Source) -> tuple[Recipe, Ints]:
    """The bootstrap with three repairs for small samples, and the resamples that it kept.

    A Gaussian resample gives its Student predictive, a logistic one is fitted by Firth's method,
    and one that cannot be fitted, or runs away, keeps a trace of every row.
    """
    estimate, family, p = source.estimate, source.estimate.family, source.estimate.p
    needs_firth = isinstance(family, Multinomial) or estimate.fault is not None
    fitter = estimate.firth if needs_firth else estimate.fitter
    is_linear = isinstance(family, Gaussian)

    def refit(batch: Batch) -> Floats:
        fits, batch, anchored = _anchored_fits(fitter, batch)
        if not is_linear:
            return np.vstack([fits.theta, anchored, fits.status])
        with np.errstate(all="ignore"):
            own = conjugate(estimate, batch, fits.theta)
        assert own.covariance is not None
        return np.vstack([own.theta, own.covariance.reshape(p * p, -1), anchored, fits.status])

    first = conjugate(estimate, estimate.whole, estimate.theta) if is_linear else None
    law, size = (family, estimate.size) if first is None else (first.law, len(first.theta))
    drawn = None if first is None else first.drawn
    out = source.map(refit, size + p * p * is_linear + 2)
    out[-1, ~np.isfinite(out).all(axis=0)] = Status.UNCONVERGED
    usable, counts = _tally(out[-1])
    counts["n_anchored"], out = int(out[-2].sum()), out[:, usable]
    covariance = out[size:-2].reshape(p, p, -1) if is_linear else None
    members = replace(Ensemble.of(law, out[:size], covariance), drawn=drawn)
    return Recipe([members], counts), usable


def _anchored_fits(fitter: Fitter, batch: Batch) -> tuple[Fits, Batch, Flags]:
    """Give each row a weight of at least 1 / N in the lanes that have no sound fit otherwise."""
    fits, design = _fits(fitter, batch), fitter.likelihood.design
    anchored = fits.status != Status.CONVERGED
    if fitter.likelihood.penalty is None:
        anchored |= _has_no_spare_row(batch, design.p)
    if fitter.likelihood.family.log_link:
        anchored |= _runs_away(fitter, fits.theta)
    if len(lanes := np.flatnonzero(anchored)):
        trace = anchored / design.n
        batch = Batch(batch.weights * (1 - trace) + trace, batch.y)
        fits.put(lanes, fitter.fit(batch.lanes(lanes)))
    return fits, batch, anchored


def _runs_away(fitter: Fitter, theta: Floats) -> Flags:
    """Slopes through a few nonzero counts can predict astronomical means for the rows not drawn."""
    design = fitter.likelihood.design
    moves = (theta - fitter.start)[: design.p]
    farthest = [
        np.abs(design.x[rows] @ moves).max(axis=0) for rows in blocks(design.n, len(moves.T))
    ]
    return np.max(farthest, axis=0) > _RUNAWAY


def _has_no_spare_row(batch: Batch, p: int) -> Flags:
    few = np.count_nonzero(batch.weights[: 4 * p + 20], axis=0) <= p  # which settles nearly all
    return few & (np.count_nonzero(batch.weights, axis=0) <= p) if few.any() else few


def _fits(fitter: Fitter, batch: Batch) -> Fits:
    fits, likelihood = fitter.fit(batch), fitter.likelihood
    if likelihood.family.extras and likelihood.penalty is None:
        fits.status[_has_no_spare_row(batch, likelihood.design.p)] = Status.EXACT
    return fits


def _tally(status: Floats) -> tuple[Ints, dict[str, int]]:
    usable = np.flatnonzero(status <= Status.SEPARATED)
    if not len(usable):
        raise ValueError("No resample could be fitted. Use more rows, or the 'bayes' predictor.")
    separated = int(np.count_nonzero(status == Status.SEPARATED))
    failed = len(status) - len(usable)
    return usable, {"n_resamples": len(status), "n_failed": failed, "n_separated": separated}
