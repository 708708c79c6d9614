"""The restricted wild cluster test: check the call, build the design, run, wrap."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.containers import wrap
from bootwise.data.design import ROLES, complete_rows, read_design, read_keys
from bootwise.data.parts import Units
from bootwise.data.table import Table, check_aligned
from bootwise.engine.job import Job
from bootwise.engine.run import Run, check_count, extended
from bootwise.engine.runner import Runner
from bootwise.inference.labels import Labels
from bootwise.inference.tables import Provenance
from bootwise.inference.wild_cluster import WildClusterTest
from bootwise.messages import unknown, warn
from bootwise.schemes.multipliers import Multipliers, check_weights, described
from bootwise.schemes.streams import Seed, Stream, resolve_seed
from bootwise.stats.restricted import RestrictedTerm


def wild_cluster_test(
    X: Any,
    y: Any,
    coefficient: Hashable,
    *,
    cluster: Any = None,
    intercept: bool = True,
    weights: str = "auto",
    n_resamples: int = 9999,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> WildClusterTest:
    """Test one least-squares coefficient, and bound it, where clusters are few or unequal.

    Resamples are built from the fit under the null, with one multiplier for each cluster
    (Cameron, Gelbach and Miller 2008). One run serves every null, and so gives the interval too.

    Parameters
    ----------
    X : array or frame, shape (n, k)
        The design matrix. Columns other than the tested one may be redundant.
    y : array or series, shape (n,)
    coefficient : name or int
        The column of `X` to test.
    cluster : array or series, optional
        Each row's cluster. By default each row is its own.
    intercept : bool
        Whether to add one, unless `X` has a constant column.
    weights : {"auto", "rademacher", "mammen", "webb"}
        As for `bootwise.schemes.Wild`.
    n_resamples, rng, n_jobs, progress
        As for `bootstrap`.

    Examples
    --------
    >>> import bootwise as bw
    >>> data = bw.datasets.gravity()
    >>> test = bw.wild_cluster_test(data[["series"]], data.g, "series", cluster=data.series, rng=1)
    >>> round(test.estimate, 2), test.n_clusters, test.pvalue(0) > 0.05
    (0.15, 8, True)
    """
    count, seed, runner = check_count(n_resamples, 2), resolve_seed(rng), Runner(n_jobs, progress)
    law, covariates, response = check_weights(weights), Table([wrap(X, "X")]), Table([wrap(y, "y")])
    check_aligned([("X", covariates.containers[0]), ("y", response.containers[0])])
    if len(response.names) != 1:
        raise ValueError(f"y must be one column, not {len(response.names)}.")
    column = _position(coefficient, covariates.names)
    keys = read_keys(covariates, dict.fromkeys(ROLES) | {"cluster": cluster})
    if complete_rows(covariates, (), keys, "omit", "") is not None:
        raise ValueError("cluster has a missing label. Fill it in, or drop that row first.")
    clusters = read_design(covariates, keys, None).cluster
    codes = np.arange(covariates.n_rows) if clusters is None else clusters.codes
    unit = "row" if clusters is None else "cluster"
    if codes.max() < 1:
        raise ValueError(f"Need at least 2 {unit}s to resample, but data has 1.")
    design = _numbers(covariates, "X")
    if intercept and not ((np.ptp(design, axis=1) == 0) & (design[:, 0] != 0)).any():
        design = np.vstack([design, np.ones(covariates.n_rows)])
    term = RestrictedTerm(design.T, _numbers(response, "y")[0], column, codes)
    units, stream = Units.plain(term.n_clusters), Stream.from_seed(seed).child(0)
    multipliers = Multipliers(law, len(units), stream)
    job = Job([term], units, stream, runner, False, multipliers)
    (run,) = extended([Run.empty(job, frozenset())], count)
    name = covariates.names[column]
    labels = Labels((), [()], name if isinstance(name, str) else f"x{name}")
    provenance = Provenance(seed, unit, 0, covariates.backend, described([multipliers], unit))
    test = WildClusterTest(run, term, labels, provenance)
    for note in test.notes:
        warn(note)
    return test


def _position(coefficient: Hashable, names: tuple[Hashable, ...]) -> int:
    if coefficient in names:
        return names.index(coefficient)
    if isinstance(coefficient, Integral) and -len(names) <= int(coefficient) < len(names):
        return int(coefficient) % len(names)
    raise ValueError(unknown("coefficient", coefficient, names))


def _numbers(table: Table, role: str) -> Floats:
    """[column, row]"""
    values = np.array([table.numbers(name) for name in table.names])
    if not np.isfinite(values).all():
        raise ValueError(
            f"{role} has a missing or infinite value at position "
            f"{np.isfinite(values).all(axis=0).argmin():,}. Correct it, or drop that row first."
        )
    return values
