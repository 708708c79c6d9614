import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare, sem
from support import assert_error, boot, quiet

import bootwise as bw
from bootwise.schemes import Subsample

X = np.random.default_rng(0).lognormal(size=60)


@pytest.mark.parametrize("replace", [False, True])
def test_every_ordered_choice_is_equally_likely(replace):
    seen = Counter()

    def record(rows):
        seen[tuple(rows)] += len(rows) == 3
        return rows.mean()

    boot(np.arange(5), record, scheme=Subsample(3, replace=replace))
    every = (
        itertools.product(range(5), repeat=3) if replace else itertools.permutations(range(5), 3)
    )
    counts = [seen[rows] for rows in every]
    assert sum(counts) == seen.total() >= 9999
    assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize("size", [None, 2, 0.5, 50])
@pytest.mark.parametrize("replace", [False, True])
def test_the_error_of_a_mean_or_sum_is_that_of_the_whole_sample(size, replace):
    exact = X.std(ddof=not replace) / np.sqrt(len(X))
    assert_error(boot(X, "mean", scheme=Subsample(size, replace=replace)), exact)
    assert_error(boot(X, "sum", scheme=Subsample(size, replace=replace)), exact * len(X))


def test_clusters_are_drawn_whole():
    result = boot(X, "mean", cluster=np.arange(60) // 3, scheme=Subsample(8))
    assert result.resampled == "8 clusters out of 20"
    assert_error(result, X.reshape(20, 3).mean(axis=1).std(ddof=1) / np.sqrt(20))


@quiet
@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    ("statistic", "plain"),
    [
        ("var", lambda x: x.var(ddof=1)),
        ("median", lambda x: np.median(x)),
        ("max", lambda x: x.max()),
        (bw.stats.trimmed_mean(0.2), lambda x: np.sort(x)[len(x) // 5 : -(len(x) // 5)].mean()),
    ],
)
def test_built_ins_equal_their_definition_on_the_same_rows(statistic, plain, replace):
    options = {"scheme": Subsample(15, replace=replace), "n_resamples": 200}
    fast, slow = (boot(X, each, **options).replicates for each in (statistic, plain))
    assert fast == pytest.approx(slow)


@quiet
def test_replicates_are_rescaled_at_the_rate_given():
    seen = []

    def largest(x):
        seen.extend([x.max()] * (len(x) == 10))
        return x.max()

    result = boot(X, largest, scheme=Subsample(10, replace=True, rate=1), n_resamples=200)
    assert result.replicates == pytest.approx(X.max() + (np.array(seen[-200:]) - X.max()) / 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Subsample(1), "at least 2, or a share"),
        (lambda: Subsample(2.5), "whole number"),
        (lambda: Subsample(rate=0), "positive power"),
        (lambda: boot(X, "mean", scheme=Subsample(60)), "from 2 to 59"),
        (lambda: boot(X[:2], "mean", scheme=Subsample()), "more data"),
        (lambda: boot(X, "mean", scheme=Subsample(), strata=X > 1), "strata does not"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "function",
    [sem, np.linalg.norm, lambda x: x.sum() + 5, lambda x: (x.mean() - 1.6) / sem(x)],
)
def test_a_function_that_changes_with_the_size_is_refused(function):
    with pytest.raises(ValueError, match="changes with the number of rows"):
        boot(X, function, scheme=Subsample())


@quiet
@pytest.mark.parametrize("n", [14, 60, 300, 700])
def test_ties_and_interpolation_do_not_pass_for_a_change_with_size(n):
    def several(x):
        return [np.diff(np.sort(x)).min(), x.var(ddof=1), *np.quantile(x, [0.8, 0.9, 0.99, 1])]

    x = np.random.default_rng(n).lognormal(0, 2, n)
    assert boot(x, several, scheme=Subsample(), n_resamples=20).estimate.tolist() == several(x)
