"""What several test files share."""

import itertools
import math
import warnings
from collections import Counter

import numpy as np
import pytest
from scipy.stats import norm

import bootwise as bw
from bootwise.assembly import assemble
from bootwise.data.dataset import DataOptions
from bootwise.engine.runner import Runner
from bootwise.schemes.streams import Stream

quiet = pytest.mark.filterwarnings("ignore::bootwise.BootstrapWarning")

# Monte Carlo tolerances are this many standard errors: a false alarm once in 16,000 checks.
Z = 4


def job_of(data, statistic, seed=0, **options):
    stream = Stream.from_seed(seed)
    return assemble(data, statistic, DataOptions(**options), None, stream, Runner(1)).jobs[0]


def every_resample(n):
    """Each distinct resample of n rows as an index array, with its probability."""
    for rows in itertools.combinations_with_replacement(range(n), n):
        ways = math.factorial(n) / math.prod(map(math.factorial, Counter(rows).values()))
        yield np.array(rows), ways / n**n


def assert_error(result, exact, last_digit=0.0):
    """The standard error is `exact`, up to its own Monte Carlo error and any rounding."""
    values = result.replicates[np.isfinite(result.replicates)]
    noise = ((values - values.mean()) ** 2).std() / (2 * values.std() * math.sqrt(len(values)))
    assert result.standard_error == pytest.approx(exact, abs=Z * noise + last_digit / 2)


def assert_limits(result, method, exact, last_digit=0.0, level=0.95):
    """Each exact limit lies between ours at levels that Monte Carlo error allows.

    This holds for discrete statistics too, whose limits jump from value to value. The normal
    score z of a tail p has the error sqrt(p (1 - p) / B) / phi(z). BCa reads the replicates at
    other tails than the nominal ones, and the error of its z0 enters twice.
    """
    z = read_at = norm.ppf([(1 - level) / 2, (1 + level) / 2])
    variance = 0
    if method == "bca":
        z0, a = result.bias_correction, result.acceleration
        read_at, variance = z0 + (z0 + z) / (1 - a * (z0 + z)), 4 * math.pi / 2
    variance += norm.cdf(read_at) * norm.sf(read_at) / norm.pdf(read_at) ** 2
    slack = Z * np.sqrt(variance / result.n_resamples)
    rounding = last_digit / 2 + 1e-9
    for side in (0, 1):
        levels = 2 * norm.cdf(z[1] + np.array([-1, 1]) * slack[side]) - 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A limit rests on the most extreme")
            least, most = sorted(result.confidence_interval(each, method)[side] for each in levels)
        assert least - rounding <= exact[side] <= most + rounding


def close(value, entry):
    """To a reference entry, within its own tolerance."""
    np.testing.assert_array_less(np.abs(np.subtract(value, entry["value"])), entry["tol"])


def boot(data, statistic, **options):
    return bw.bootstrap(data, statistic, **{"rng": 1} | options)
