"""The entry points: check the call, pick scheme and statistic, run, wrap."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Floats
from bootwise.assembly import Assembly, assemble
from bootwise.data.dataset import DataOptions
from bootwise.engine.neighbours import exponential_family, neighbourhood
from bootwise.engine.run import Run, check_count, check_memory, extended
from bootwise.engine.runner import Runner
from bootwise.inference.abc import NOT_SMOOTH, ABCInterval, abc_result
from bootwise.inference.auto import terms_to_studentize
from bootwise.inference.components import Output
from bootwise.inference.interval import Tails
from bootwise.inference.labels import Labels
from bootwise.inference.posterior import Posterior
from bootwise.inference.result import BootstrapResult, checked, drawn_posterior
from bootwise.inference.tables import Provenance
from bootwise.messages import dropped, warn
from bootwise.schemes.base import Scheme, resolve_scheme
from bootwise.schemes.dirichlet import Dirichlet
from bootwise.schemes.streams import Seed, Stream, resolve_seed
from bootwise.stats.base import Traits


def bootstrap(
    data: Any,
    statistic: Any,
    *,
    columns: Any = None,
    by: Any = None,
    paired: bool | None = None,
    strata: Any = None,
    cluster: Any = None,
    per_cluster: str | None = None,
    frequencies: Any = None,
    scheme: Scheme | None = None,
    n_resamples: int = 9999,
    nan_policy: str = "raise",
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> BootstrapResult:
    """Find how sure an estimate is, by computing it again on resamples of the data.

    Parameters
    ----------
    data : list, array, series, frame, or a tuple or dict of them
        One sample, whose rows are resampled whole, or several. pandas, Polars and Arrow all work.
        A Dask DataFrame, or the path of a large Parquet or CSV file, is streamed.
    statistic : str, callable or dict
        ``"mean"``, ``"sum"``, ``"median"``, ``"var"``, ``"std"`` (both with ddof=1), ``"min"``
        and ``"max"`` apply to each column; ``"corr"``, ``"spearman"`` and ``"ratio"`` to two.
        Metrics such as ``"auc"`` take the truth and then each model; see `bootwise.stats.metric`.
        `bootwise.stats` has more. A function receives one argument for each sample and returns a
        number, an array, a dict or a Series. A dict names several statistics, each alone or as
        ``(statistic, columns)``.
    columns : name, list of names, or array, optional
        What the statistic reads. By default, all columns that no other option names.
    by : name, array, or list of them, optional
        Gives a component for each group. Each keeps its size, unless clusters span groups.
    paired : bool, optional
        Whether row i of each sample is the same subject. Required if their lengths are equal.
    strata : name, array, or list of them, optional
        Resample within each stratum, keeping its size.
    cluster : name, array, or list of them, optional
        Resample whole clusters of rows. A mean is still a mean over rows.
    per_cluster : {"sum", "mean", "any"}, optional
        First reduce each cluster to one row, as for revenue or conversion per user.
    frequencies : name or array, optional
        How many times each row was observed.
    scheme : one of bootwise.schemes, optional
        Instead of drawing independent rows: `Blocks` or `Stationary` for a time series, `Wild` or
        `Residual` for a regression, `Subsample` for m rows out of n, `Parametric` for a model.
    n_resamples : int
    nan_policy : {"raise", "omit", "propagate"}
        ``"omit"`` drops each row with a missing value in a column that is used, once, before
        resampling. ``"propagate"`` hands such values to your own function.
    rng : int or numpy.random.Generator, optional
        The seed. Resample b depends on it and on b alone.
    n_jobs : int, optional
        Threads for built-in statistics, processes for your own function; -1 for all cores. By
        default, all threads when the job is large, and no processes outside a
        `joblib.parallel_config`.
    progress : bool, optional
        Whether to show a bar. By default, on a terminal or in a notebook after a second.

    Returns
    -------
    BootstrapResult

    Examples
    --------
    >>> import bootwise as bw
    >>> result = bw.bootstrap(bw.datasets.cd4(), "corr", rng=1)
    >>> low, high = result.confidence_interval(0.90, method="bca")
    >>> f"{result.estimate:.2f} ({low:.1f} to {high:.1f})"
    '0.72 (0.5 to 0.8)'
    """
    options = DataOptions(
        columns, by, paired, strata, cluster, per_cluster, frequencies, nan_policy
    )
    runner = Runner(n_jobs, progress)
    return checked(_resample(data, statistic, options, scheme, n_resamples, rng, runner))


def _resample(
    data: Any,
    statistic: Any,
    options: DataOptions,
    scheme: Scheme | None,
    n_resamples: int,
    rng: Seed,
    runner: Runner,
) -> BootstrapResult:
    count, seed = check_count(n_resamples, 2), resolve_seed(rng)
    check_memory(count, 1)
    stream = Stream.from_seed(seed)
    built = _assemble(data, statistic, options, scheme, stream, runner, n_resamples=count)
    runs = [Run.empty(job, terms_to_studentize(job)) for job in built.jobs]
    dataset, scheme = built.dataset, resolve_scheme(scheme)
    resampled = scheme.describe([job.source for job in built.jobs], dataset.unit)
    unit = scheme.unit(dataset.unit)
    provenance = Provenance(seed, unit, dataset.n_dropped, dataset.backend, resampled)
    return BootstrapResult(extended(runs, count), built.outputs, built.labels, provenance)


def _assemble(data: Any, *call: Any, n_resamples: int = 0) -> Assembly:
    origin = type(data).__module__  # told by name, since importing either takes a while
    if isinstance(data, str | os.PathLike) or origin.startswith(("dask.", "bootwise.data.files")):
        from bootwise.streaming.sources import assemble_source

        return assemble_source(data, *call)
    return assemble(data, *call, n_resamples=n_resamples)


def bayesian_bootstrap(
    data: Any,
    statistic: Any,
    *,
    pseudo_counts: float | Mapping[Any, float] | None = None,
    columns: Any = None,
    by: Any = None,
    paired: bool | None = None,
    strata: Any = None,
    cluster: Any = None,
    per_cluster: str | None = None,
    frequencies: Any = None,
    n_resamples: int = 9999,
    nan_policy: str = "raise",
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Posterior:
    """The posterior of a statistic under Dirichlet weights on the rows or clusters (Rubin 1981).

    The options are those of `bootstrap`. A function of your own must take the weights: as a
    parameter named `weights` or `sample_weight`, or through `bootwise.stats.weighted`.

    Parameters
    ----------
    pseudo_counts : float or dict, optional
        A prior for discrete data, added to each category's count in every group and stratum. A
        number applies to each distinct row, and to all values of one or two 0/1 columns: 0.5 is
        Jeffreys' prior. A dict, ``{value: count}``, may name values that were never seen.

    Examples
    --------
    >>> import bootwise as bw
    >>> posterior = bw.bayesian_bootstrap(bw.datasets.mouse(), "mean", by="group", rng=1)
    >>> round(posterior.contrast("control")["treatment"].ccdf(0), 1)
    0.9
    """
    options = DataOptions(
        columns, by, paired, strata, cluster, per_cluster, frequencies, nan_policy, pseudo_counts
    )
    runner = Runner(n_jobs, progress)
    result = _resample(data, statistic, options, Dirichlet(), n_resamples, rng, runner)
    return drawn_posterior(result)


def abc_interval(
    data: Any,
    statistic: Any,
    confidence_level: float = 0.95,
    *,
    alternative: str = "two-sided",
    columns: Any = None,
    by: Any = None,
    paired: bool | None = None,
    strata: Any = None,
    cluster: Any = None,
    per_cluster: str | None = None,
    frequencies: Any = None,
    nan_policy: str = "raise",
    progress: bool | None = None,
) -> ABCInterval:
    """The ABC interval, which approximates BCa with no resampling at all.

    `statistic` must be smooth: a mean, sum, variance, standard deviation, ratio or correlation,
    `bootwise.stats.of_means`, or `bootwise.stats.weighted`. The last is evaluated 2n + 4 times
    beyond its estimate; the others take O(n) in all. The options are those of `bootstrap`.

    Examples
    --------
    >>> import bootwise as bw
    >>> interval = bw.abc_interval(bw.datasets.cd4(), "corr", 0.90)
    >>> f"{interval.low:.3f} to {interval.high:.3f}, a = {interval.a:.4f}"
    '0.559 to 0.833, a = 0.0236'
    """
    tails = Tails.of(confidence_level, alternative)
    options = DataOptions(
        columns, by, paired, strata, cluster, per_cluster, frequencies, nan_policy
    )
    built = _assemble(data, statistic, options, None, Stream.from_seed(0), Runner(1, progress))
    if not all(output.traits.smooth for output in built.outputs):
        raise ValueError(NOT_SMOOTH)
    if built.dataset.n_dropped:
        warn(dropped(built.dataset.n_dropped))
    near = dict(enumerate(map(neighbourhood, built.jobs)))

    def observed(leaf: Output) -> Any:
        return built.jobs[leaf.job].estimate[leaf.index]

    return abc_result(built.outputs, observed, near, tails, built.labels)


def abc_exponential_family(
    statistic: Callable[[Floats], float],
    sufficient: ArrayLike,
    covariance: ArrayLike,
    natural: ArrayLike,
    mean: Callable[[Floats], ArrayLike],
    confidence_level: float = 0.95,
    *,
    alternative: str = "two-sided",
) -> ABCInterval:
    """The parametric ABC interval in an exponential family.

    Parameters
    ----------
    statistic : callable
        The estimate, as a smooth function of the vector of sufficient statistics.
    sufficient : array_like, shape (p,)
        Their observed values.
    covariance : array_like, shape (p, p)
        Their covariance under the fitted model.
    natural : array_like, shape (p,)
        The fitted natural parameters.
    mean : callable
        From natural parameters to the expectation of the sufficient statistics.

    Examples
    --------
    The mean of 12 exponential times that add up to 1297:

    >>> import bootwise as bw
    >>> low, high = bw.abc_exponential_family(
    ...     lambda y: y[0] / 12, [1297], [[1297**2 / 12]], [-12 / 1297], lambda eta: -12 / eta
    ... )
    >>> round(low, 1), round(high, 1)
    (66.3, 207.8)
    """
    tails = Tails.of(confidence_level, alternative)
    near = exponential_family(statistic, sufficient, covariance, natural, mean)
    estimate: Sequence[Any] = near.at(np.zeros((near.up.shape[1], 1)))[0].tolist()
    output = Output(0, 0, 0.0, Traits(smooth=True), 0)
    return abc_result(
        [output], lambda _: estimate[0], {0: near}, tails, Labels((), [()], "statistic")
    )
