"""The default interval of model metrics, on rare classes and perfect scores."""

from functools import partial

import numpy as np
import pytest
from metrics_coverage import SETTINGS, cell
from scipy import stats
from sklearn import metrics as sk
from sklearn.metrics import accuracy_score, roc_auc_score
from support import Z, assert_error, assert_limits, boot, quiet

import bootwise as bw

TRUTH = np.array([0] * 8 + [1] * 2)
SCORES = np.array([0.1, 0.2, 0.3, 0.35, 0.4, 0.5, 0.6, 0.8, 0.55, 0.9])
SHARES = ["auc", "average_precision", "accuracy", "precision", "recall", "f1", "f1_macro"]


def test_resamples_of_one_class_are_reported():
    with pytest.warns(bw.BootstrapWarning, match="pass that column as strata"):
        result = boot((TRUTH, SCORES), roc_auc_score)
    assert result.estimate == 0.875
    chance = 0.8**10 + 0.2**10
    assert result.n_failed / 9999 == pytest.approx(chance, abs=Z * np.sqrt(chance / 9999))
    low, high = result.confidence_interval()
    assert 0 < low < 0.5 < 0.875 < high < 1


def test_strata_by_class_give_the_exact_law():
    result = boot((TRUTH, SCORES), roc_auc_score, strata=TRUTH)
    assert result.n_failed == 0
    assert_error(result, 0.1288, 1e-4)
    assert_limits(result, "percentile", (0.5, 1))


def test_two_models_share_their_rows():
    rows = np.arange(40)
    data = {"truth": rows % 2, "A": (rows + (rows < 8)) % 2, "B": (rows + (rows < 3)) % 2}
    gain = boot(data, accuracy_score).contrast("A")["B"]
    assert gain.estimate == pytest.approx(0.125)
    assert_error(gain, 0.0523, 1e-4)
    assert_limits(gain, "percentile", (0.025, 0.225))


def test_recall_gets_the_jeffreys_interval_of_its_positives():
    rows = np.arange(200)
    interval = boot((rows < 12, rows < 9), "recall").confidence_interval()
    assert tuple(interval) == pytest.approx(stats.beta(9.5, 3.5).interval(0.95))


@quiet
@pytest.mark.parametrize("name", SHARES)
@pytest.mark.parametrize("cluster", [False, True])
def test_a_perfect_score_has_an_interval_that_shrinks_with_the_rare_class(name, cluster):
    lows = []
    for n in (100, 1000):
        truth = np.arange(n) % 10 == 0
        result = boot((truth, truth), name, cluster=np.arange(n) // 2 if cluster else None)
        low, high = result.confidence_interval()
        assert result.estimate == high == 1
        lows.append(low)
    assert 0.7 < lows[0] < lows[1] < 1
    assert (1 - lows[0]) / (1 - lows[1]) == pytest.approx(10, rel=0.2)


@quiet
@pytest.mark.parametrize("name", SHARES)
def test_models_that_agree_on_every_row_may_still_differ(name):
    truth = np.arange(100) % 4 == 0
    low, high = boot((truth, truth, truth), name).contrast(1)[2].confidence_interval()
    assert low == pytest.approx(-high)
    assert 0.01 < high < 0.2


@pytest.mark.parametrize("name", ["auc", "average_precision", "brier"])
def test_the_skewness_of_alike_models_cancels_in_their_difference(name):
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.3
    scores = stats.norm.cdf(2 * truth - 1 + rng.normal(size=400) + rng.normal(0, 0.05, (2, 400)))
    gain = boot((truth, *scores), name).contrast(1)[2]
    assert np.ptp(tuple(gain.confidence_interval())) == pytest.approx(
        2 * 1.96 * gain.standard_error, rel=0.1
    )


@quiet
def test_equal_errors_in_a_few_rows_do_not_prove_equal_f1():
    truth = np.arange(200) % 2 == 0
    guess = truth ^ (np.arange(200) < 100)  # an F1 of 1/2, whose interval is nearly symmetric
    _, high = boot((truth, guess, guess), "f1").contrast(1)[2].confidence_interval()
    assert high > 1.5 / 200  # what one more hit would add


@quiet
def test_with_no_predicted_positive_precision_may_be_anything():
    with pytest.warns(bw.BootstrapWarning, match="No row of the data is predicted positive"):
        result = boot((TRUTH, 0 * TRUTH), "precision")
    assert tuple(result.confidence_interval()) == (0, 1)


@quiet
def test_models_that_each_predict_one_positive_can_be_compared():
    rows = np.arange(50)
    with pytest.warns(bw.BootstrapWarning, match="Only one row of the data is predicted"):
        gain = boot((rows < 5, rows == 9, rows == 0), "precision").contrast(1)[2]
    low, high = gain.confidence_interval()
    assert low < 0 < gain.estimate == high == 1


@pytest.mark.parametrize("name", ["auc", "average_precision", "brier"])
def test_with_many_rows_the_default_is_the_normal_interval(name):
    rng = np.random.default_rng(0)
    truth = rng.random(5000) < 0.3
    result = boot((truth, stats.norm.cdf(truth + rng.normal(size=5000))), name, n_resamples=999)
    assert tuple(result.confidence_interval()) == pytest.approx(
        tuple(result.confidence_interval(method="standard")), abs=0.1 * result.standard_error
    )


@quiet
@pytest.mark.parametrize(("setting", "name"), [("2% positive", "auc"), ("nearly perfect", "f1")])
def test_the_default_covers_where_the_percentile_interval_does_not(setting, name):
    (chosen,) = (each for each in SETTINGS if each.name.startswith(setting))
    trials = 150
    covers, _ = cell(chosen, name, trials)
    assert covers[:, 0].min() > 95 - Z * np.sqrt(95 * 5 / trials) > covers[0, 1]


@quiet
@pytest.mark.parametrize(
    ("function", "trials", "worst", "best"),
    [
        (sk.matthews_corrcoef, 20, -1, 1),
        (sk.cohen_kappa_score, 20, -1, 1),
        (sk.jaccard_score, 10, 0, 1),
        (partial(sk.fbeta_score, beta=2, pos_label=0), 190, 0, 1),
        (partial(sk.jaccard_score, average="macro"), 20, 0, 1),
        (partial(roc_auc_score, average="weighted"), 10, 0, 1),
        (sk.zero_one_loss, 200, 1, 0),
    ],
)
def test_other_metrics_of_scikit_learn_allow_for_unseen_errors(function, trials, worst, best):
    truth = 1 * (np.arange(200) < 10)
    result = bw.bootstrap((truth, truth), function, strata=truth, n_resamples=20, rng=1)
    tail = stats.norm.cdf(np.sqrt(1 + 1 / 199) * stats.t.ppf(0.025, 199))
    limit = worst + (best - worst) * stats.beta.ppf(tail, trials + 0.5, 0.5)
    assert tuple(result.confidence_interval()) == pytest.approx(sorted([limit, best]))


@quiet
def test_a_count_of_errors_is_not_taken_for_a_share():
    count = partial(sk.zero_one_loss, normalize=False)
    result = bw.bootstrap((TRUTH, 1 * (SCORES < 0.5)), count, n_resamples=50, rng=1)
    assert result.confidence_interval().low > 1
