"""The random indices: uniform, and independent across resamples, blocks and seeds."""

import numpy as np
import pytest
from scipy import stats
from support import Z

from bootwise.data.parts import Units
from bootwise.schemes.draws import BLOCK, _fair, derive
from bootwise.schemes.multinomial import multinomial
from bootwise.schemes.streams import Stream


def sampler(sizes, seed=0, ordered=False, frequencies=None):
    units = Units(np.cumsum([0, *sizes]), frequencies)
    return multinomial(units, Stream.from_seed(seed), ordered=ordered)


def counts(sizes, width, **options):
    return sampler(sizes, **options).draw(0, width).weights.astype(float)


def assert_fits(observed, expected=None):
    """Neither too uneven nor too even."""
    assert 1e-4 < stats.chisquare(np.ravel(observed), expected).pvalue < 1 - 1e-4


def assert_uncorrelated(first, second):
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < Z / np.sqrt(first.size)


def test_the_hash_is_splitmix64():
    # The first outputs of the reference implementation for the seed 1234567.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [derive(np.uint64(1234567), i) for i in range(3)] == expected


def test_words_that_would_add_bias_are_redrawn():
    outcomes = np.uint64(3**4)
    with np.errstate(over="ignore"):
        surplus = (np.uint64(0) - outcomes) % outcomes
        assert surplus == 2**64 % 81
        assert _fair(np.uint64(0), outcomes, surplus) != 0
        assert _fair(np.uint64(1), outcomes, surplus) == 1


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("n", [2, 3, 7, 20, 1000, BLOCK, BLOCK + 1, 3 * BLOCK + 5, 70_001])
def test_every_unit_is_equally_likely(n, ordered):
    drawn = counts([n], max(64, 2_000_000 // n), ordered=ordered)
    assert (drawn.sum(axis=0) == n).all()
    assert_fits(drawn.sum(axis=1))


@pytest.mark.parametrize("n", [20, 3 * BLOCK + 5])
def test_a_count_is_binomial(n):
    drawn = counts([n], 2_000_000 // n)[::20].astype(int).ravel()
    law = stats.binom(n, 1 / n)
    assert_fits(np.bincount(drawn.clip(0, 5)), len(drawn) * np.append(law.pmf(range(5)), law.sf(4)))


def test_all_sequences_are_equally_likely():
    """Five draws span two words, so this covers indices that share a word and those that do not."""
    indices = sampler([5], ordered=True).draw(0, 300_000).indices
    assert_fits(np.bincount(indices @ 5 ** np.arange(5), minlength=5**5))


@pytest.mark.parametrize("lag", [1, 2, 7, 8, 64])
def test_resamples_are_independent(lag):
    indices = sampler([10], ordered=True).draw(0, 20_000 + lag).indices
    assert_fits(np.bincount((10 * indices[lag:] + indices[:-lag]).ravel()))
    drawn = counts([2 * BLOCK], 128)
    assert_uncorrelated(drawn[:, lag:], drawn[:, :-lag])


@pytest.mark.parametrize("sizes", [[50, 50], [2 * BLOCK], [2 * BLOCK, 2 * BLOCK]])
def test_blocks_and_strata_are_independent(sizes):
    drawn = counts(sizes, 2_000_000 // sum(sizes))
    assert_uncorrelated(*np.split(drawn, 2))


def test_the_split_over_blocks_is_multinomial():
    """Giving each block its own size would take this variance to 0."""
    width = 2000
    halves = counts([2 * BLOCK], width)[:BLOCK].sum(axis=0)
    assert halves.var() / (BLOCK / 2) == pytest.approx(1, abs=Z * np.sqrt(2 / width))
    assert_uncorrelated(halves[64:], halves[:-64])


@pytest.mark.parametrize("shift", [0, 1, 8])
def test_neighbouring_seeds_are_independent(shift):
    first, second = (counts([100], 5000, seed=seed) for seed in (1, 2))
    assert_uncorrelated(first[:, shift:], second[:, : 5000 - shift])
    assert_uncorrelated(second[:, shift:], first[:, : 5000 - shift])


def test_counts_tally_the_indices():
    sizes = [1, 2, 5, 33, BLOCK]
    drawn = counts(sizes, 77)
    assert np.array_equal(drawn, counts(sizes, 77, ordered=True))
    assert (sizes == np.add.reduceat(drawn, np.cumsum([0, *sizes[:-1]])).T).all()


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ([9, 4], {}),
        ([3, 2 * BLOCK + 1, BLOCK + 9], {}),
        ([9, BLOCK + 9], {"ordered": True}),
        ([700, 2], {"frequencies": np.full(702, 1000.0)}),
    ],
)
def test_a_resample_depends_on_its_number_alone(sizes, options):
    own = sampler(sizes, **options)
    whole = own.draw(0, 200).weights
    for start, stop in [(0, 1), (3, 11), (63, 65), (64, 128), (90, 200)]:
        assert np.array_equal(own.draw(start, stop).weights, whole[:, start:stop])


def test_frequencies_are_drawn_within_strata():
    frequencies = np.array([1000.0, 3000, 500, 500, 1000])
    drawn = counts([2, 3], 4000, frequencies=frequencies)
    assert (drawn[:2].sum(axis=0) == 4000).all()
    assert_fits(drawn[2:].sum(axis=1), 4000 * frequencies[2:])
    assert drawn[0].var() / 750 == pytest.approx(1, abs=Z * np.sqrt(2 / 4000))
