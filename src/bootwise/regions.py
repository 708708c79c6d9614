"""The entry point for the problem of regions."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats
from bootwise.assembly import assemble
from bootwise.data.dataset import DataOptions
from bootwise.engine.questions import NO_ANSWER, Question
from bootwise.engine.run import check_count, check_memory
from bootwise.engine.runner import Runner
from bootwise.inference import regions
from bootwise.inference.regions import RegionConfidence
from bootwise.messages import dropped, warn
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.resamples import Indices, Weights
from bootwise.schemes.streams import Seed, Stream, resolve_seed
from bootwise.schemes.worlds import Batch, ModelWorld, NormalWorld, RowWorld, World
from bootwise.stats.functions import Function
from bootwise.stats.weighting import Weighted

_MOST_COPIED = 1_000_000  # numbers in data that the two-level method copies 32 times
_TRIALS = 20  # resamples on each side that are doubled, to see whether size matters


def region_confidence(
    data: Any,
    in_region: Any,
    *,
    method: str = "au",
    covariance: ArrayLike | None = None,
    scheme: Parametric | None = None,
    columns: Any = None,
    paired: bool | None = None,
    strata: Any = None,
    cluster: Any = None,
    nan_policy: str = "raise",
    n_resamples: int = 9999,
    rng: Seed = None,
    progress: bool | None = None,
) -> RegionConfidence:
    """Find how sure it is that the truth lies in a region, such as "the curve has one peak".

    Parameters
    ----------
    data : list, array, series, frame, or a tuple or dict of them
        As for `bootstrap`; or with `covariance`, an estimate.
    in_region : callable
        Takes the data and returns True or False, or NaN if it cannot tell. Written with
        `bootwise.stats.weighted`, it takes weights too. It must describe the distribution of the
        rows: neither their order nor their number may matter.
    method : {"au", "two-level", "first-level"}
        ``"first-level"`` is the share of resamples in the region, roughly a posterior probability
        under a flat prior. The others correct it for the curvature of the boundary, to one minus
        a p-value for "the truth is outside": ``"au"`` from resamples of ten sizes, and
        ``"two-level"`` by resampling from points on the boundary.
    covariance : array_like, optional
        `data` is then an estimate, one number or a vector, with normal errors of this covariance.
    scheme : bootwise.schemes.Parametric, optional
        Simulate independent rows from a model instead of drawing them.
    columns, paired, strata, cluster, nan_policy, rng, progress
        As for `bootstrap`.
    n_resamples : int
        At the first level. ``"au"`` takes 10 times as many in all, and ``"two-level"`` 5 times.

    Returns
    -------
    RegionConfidence

    Examples
    --------
    An estimate lies 7 standard errors from the origin. Is the truth more than 5 from it?

    >>> import numpy as np, bootwise as bw
    >>> far = lambda y: y @ y > 25
    >>> result = bw.region_confidence([7, 0, 0, 0], far, covariance=np.eye(4), rng=1)
    >>> round(result.first_level, 2), round(result.confidence, 2)
    (0.99, 0.96)
    """
    method = regions.check_method(method)
    count, seed = check_count(n_resamples, 2), resolve_seed(rng)
    check_memory(count, 1)
    if not (callable(in_region) or isinstance(in_region, Function | Weighted)):
        raise TypeError(f"in_region must be a function of the data, not {in_region!r:.60}.")
    if not isinstance(scheme, Parametric | None):
        raise TypeError(
            f"scheme must be bw.schemes.Parametric or None, not {scheme!r:.60}. For dependent "
            "rows, pass cluster=, or an estimate with its covariance= from bw.bootstrap."
        )
    options = DataOptions(columns, None, paired, strata, cluster, nan_policy=nan_policy)
    runner, stream = Runner(1, progress), Stream.from_seed(seed)
    if covariance is None:
        world, evaluate, observed = _of_rows(data, in_region, options, scheme, stream, runner)
    elif any(each is not None for each in (scheme, columns, paired, strata, cluster)):
        raise ValueError("With covariance the data are one estimate, so no option on rows applies.")
    else:
        world, evaluate, observed = _of_estimate(data, in_region, covariance)
    home = int(_as_answers(observed)[0])
    if home == NO_ANSWER:
        raise ValueError("in_region must return True or False on the data themselves, not NaN.")
    if method == "two-level":
        _check_two_level(world, scheme)

    def answer(batch: Batch, chance: Stream, start: int) -> Array:
        return _as_answers(evaluate(batch))

    question = Question(answer, 1, world, stream, runner, loops=True)
    answers = question.first_level(count)
    _check_failures(answers[0])
    if method == "first-level":
        return regions.first_level(answers[0], seed)
    if world.copies_rows:
        _check_size_free(question, answers[0])
    if method == "au":
        (result,) = regions.multiscale(question, answers, seed)
    else:
        result = regions.two_level(question, answers[0], home, seed)
    for note in result.notes:
        warn(note)
    return result


_Setup = tuple[World, Callable[[Batch], Floats], Floats]  # and the value on the data


def _of_rows(
    data: Any,
    in_region: Any,
    options: DataOptions,
    scheme: Parametric | None,
    stream: Stream,
    runner: Runner,
) -> _Setup:
    takes_weights = isinstance(in_region, Weighted)
    if takes_weights and scheme is not None:
        raise ValueError("A parametric scheme draws no weights. Pass a function of the data alone.")
    statistic = Function(_single(in_region)) if callable(in_region) else in_region
    built = assemble(data, statistic, options, scheme, stream, runner)
    if len(built.jobs) > 1:
        raise ValueError(
            "A function of weights takes one sample. Put the samples in one table, with strata=."
        )
    if len(built.outputs) > 1:
        raise ValueError(f"in_region must return one True or False, not {len(built.outputs)}.")
    if built.dataset.n_dropped:
        warn(dropped(built.dataset.n_dropped))
    (job,) = built.jobs
    if scheme is not None:
        assert job.model is not None
        return ModelWorld(scheme, job.model), job.evaluate, job.estimate
    if takes_weights:
        return RowWorld(job.units, whole=False), job.evaluate, job.estimate
    return RowWorld(job.units, whole=True), lambda w: job.evaluate(_as_rows(w)), job.estimate


def _single(in_region: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(in_region)
    def checked(*data: Any, **axis: int) -> Any:
        answer = in_region(*data, **axis)  # with an axis it may answer for a batch
        if not (axis or isinstance(answer, np.bool_)) and np.size(answer) != 1:
            raise ValueError(f"in_region must return one True or False, not {np.size(answer)}.")
        return answer

    return checked


def _as_rows(counts: Weights) -> Indices:
    rows = np.array([counts.units_of(lane) for lane in range(len(counts))])
    return Indices(rows, counts.total)


def _of_estimate(data: Any, in_region: Any, covariance: ArrayLike) -> _Setup:
    if not callable(in_region):
        raise TypeError("With covariance, in_region must be a plain function of the estimate.")
    estimate = np.array(data, dtype=np.float64)
    matrix = np.atleast_2d(np.asarray(covariance, dtype=np.float64))
    if estimate.ndim > 1 or matrix.shape != (estimate.size, estimate.size):
        raise ValueError(
            "With covariance, data must be a vector of k numbers and covariance a k by k matrix, "
            f"but their shapes are {estimate.shape} and {matrix.shape}."
        )
    labels = data.index if hasattr(data, "iloc") else None
    if labels is not None and not all(map(labels.equals, getattr(covariance, "axes", ()))):
        raise ValueError(
            "The estimate and its covariance have different labels. Match them by label with "
            "covariance.loc[estimate.index, estimate.index], or by position with .to_numpy()."
        )
    if not (np.isfinite(estimate).all() and np.isfinite(matrix).all()):
        raise ValueError("The estimate and its covariance must hold finite numbers only.")
    # On the scale of correlations one tolerance serves numbers in any units.
    spreads = np.sqrt(np.abs(matrix.diagonal()))
    scaled = matrix / np.outer(*[np.where(spreads > 0, spreads, 1.0)] * 2)
    variances, axes = np.linalg.eigh(scaled)
    if not np.allclose(scaled, scaled.T, rtol=0, atol=1e-6) or variances.min() < -1e-6:
        raise ValueError("covariance must be symmetric and positive semidefinite.")
    answer = _single(in_region)

    def as_given(numbers: Floats) -> Any:
        if labels is None:
            return numbers.reshape(estimate.shape)[()]
        return type(data)(numbers, index=labels, copy=False)

    def evaluate(batch: Floats) -> Floats:
        values = [answer(as_given(own)) for own in batch.T.copy()]
        return np.array(values, dtype=np.float64).reshape(1, -1)

    root = spreads[:, None] * axes * np.sqrt(variances.clip(0))
    return NormalWorld(estimate.ravel(), root), evaluate, evaluate(estimate.reshape(-1, 1))[0]


def _as_answers(values: Floats) -> Array:
    other = (values != 0) & (values != 1) & ~np.isnan(values)
    if other.any():
        raise ValueError(
            f"in_region must return True or False, not {values[other][0]:g}. Compare the number "
            "with a limit, as in lambda x: x.mean() > 0."
        )
    return np.nan_to_num(values, nan=NO_ANSWER).astype(np.int8)


def _check_two_level(world: World, scheme: Parametric | None) -> None:
    if scheme is not None and scheme.is_fitted:
        raise ValueError(
            "method='two-level' fits the model again on the boundary, so it needs a family, as in "
            "Parametric(scipy.stats.expon, floc=0), or a simulator; not a fitted distribution."
        )
    if world.copies_rows and world.size > _MOST_COPIED:
        raise ValueError(
            f"method='two-level' copies the rows up to 64 times, for at most {_MOST_COPIED:,} of "
            "them. Use method='au', or a function of weights: bw.stats.weighted(f)."
        )


def _check_failures(answers: Array) -> None:
    n_failed = int((answers == NO_ANSWER).sum())
    message = f"in_region returned NaN on {n_failed:,} of {len(answers):,} resamples"
    if 2 * n_failed > len(answers):
        raise ValueError(f"{message}. Make it return True or False on such data too.")
    if n_failed:
        warn(f"{message}, which are left out.")


def _check_size_free(question: Question, answers: Array) -> None:
    """A sum or a significance test changes its answer when each row is doubled."""
    for side in (0, 1):
        ends = question.resamples(np.flatnonzero(answers == side)[:_TRIALS].tolist())
        if len(ends) < _TRIALS:
            continue
        if (question.along(ends, np.ones(len(ends)), 1)[0] == 1 - side).mean() > 0.75:
            raise ValueError(
                "in_region changes its answer when every row is doubled, so it describes this "
                "sample, not the truth behind it. Use means in place of sums and no significance "
                "tests; for one estimate with known errors, pass covariance=."
            )
