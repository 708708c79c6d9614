import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier
from support import Z

import bootwise as bw

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 2))
Y = X[:, 0] + RNG.normal(size=40)
LABELS = np.array(["ham", "spam"])[1 * (Y > 0)]


def error(estimator, x=X, y=Y, **options):
    return bw.prediction_error(estimator, x, y, **{"rng": 1, "n_resamples": 30} | options)


def nearest(x, y, new):
    return y[np.abs(new[:, None] - x).argmin(axis=1)]


def test_estimates_equal_the_paper_s_formulas_on_the_same_resamples():
    fits = []

    def recorded(train, y, test):
        predicted = nearest(X[train, 0], y, X[test, 0]) / 2
        fits.append((train, test, predicted))
        return predicted

    result = error(recorded, np.arange(40))
    (_, _, fitted), *resamples = fits
    losses = np.full((30, 40), np.nan)
    for own, (train, test, predicted) in zip(losses, resamples, strict=True):
        assert len(train) == 40
        assert set(test) == set(range(40)) - set(train)
        own[test] = (Y[test] - predicted) ** 2
    apparent, left_out = np.mean((Y - fitted) ** 2), np.nanmean(losses, axis=0).mean()
    chance = np.mean((Y[:, None] - fitted) ** 2)
    assert apparent < left_out < chance
    weight = 0.632 / (1 - 0.368 * (left_out - apparent) / (chance - apparent))
    assert result.row_losses == pytest.approx(np.nanmean(losses, axis=0))
    assert result.no_information == pytest.approx(chance)
    assert result.point632 == pytest.approx(0.368 * apparent + 0.632 * left_out)
    assert result.point632_plus == pytest.approx((1 - weight) * apparent + weight * left_out)


def test_the_plus_rule_is_not_fooled_by_memorized_noise():
    """Efron and Tibshirani's example: the true error is 1/2, and .632 gives 0.316."""
    rng = np.random.default_rng(1)
    results = [error(nearest, rng.random(100), rng.random(100) < 0.5) for _ in range(20)]
    values = np.array([[each.apparent, each.out_of_bag, each.point632] for each in results])
    noise = Z * values.std(axis=0) / np.sqrt(20)
    assert (np.abs(values.mean(axis=0) - [0, 0.5, 0.316]) <= noise).all()
    for each in results:
        assert each.point632_plus > each.point632 + 0.2 * min(each.out_of_bag, each.no_information)


@pytest.mark.parametrize(
    ("apparent", "left_out", "expected"),
    [(0.1, 0.6, 0.632 * 0.6 + 0.368 * 0.5), (0.3, 0.2, 0.368 * 0.3 + 0.632 * 0.2), (0.5, 0.5, 0.5)],
)
def test_overfitting_is_held_between_0_and_1(apparent, left_out, expected):
    result = bw.ErrorEstimates("mse", apparent, 0.5, np.array([left_out]), 2, "row", 1)
    assert result.point632_plus == pytest.approx(expected)


def test_the_mean_s_error_has_its_closed_form():
    """Without row i, a resample's mean is that of n draws from the others."""
    others = (Y.sum() - Y) / 39
    variances = ((Y**2).sum() - Y**2) / 39 - others**2
    exact = np.mean((Y - others) ** 2 + variances / 40)
    runs = [
        error(lambda x, y, new: np.full(len(new), y.mean()), rng=seed, n_resamples=100).out_of_bag
        for seed in range(20)
    ]
    assert np.mean(runs) == pytest.approx(exact, abs=Z * np.std(runs) / np.sqrt(20))


def test_sampled_pairs_give_the_no_information_error():
    y = np.sort(np.random.default_rng(2).normal(size=3000))
    result = error(lambda x, _, new: new, y, y)
    assert result.no_information == pytest.approx(2 * y.var(), rel=Z * np.sqrt(2 / 2**22))


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (None, lambda model: sk.zero_one_loss(LABELS, model.predict(X))),
        ("log_loss", lambda model: sk.log_loss(LABELS, model.predict_proba(X))),
        ("brier", lambda m: sk.brier_score_loss(LABELS == "spam", m.predict_proba(X)[:, 1])),
    ],
)
def test_losses_equal_sklearn_s(loss, expected):
    model = LogisticRegression()
    result = error(model, y=LABELS, loss=loss)
    assert not hasattr(model, "coef_")
    assert result.apparent == pytest.approx(expected(model.fit(X, LABELS)))


def test_a_classifier_of_numbers_is_scored_by_its_errors():
    assert error(DummyClassifier(), y=np.arange(40) % 3).loss == "misclassification"
    assert error(LinearRegression(), y=np.arange(40) % 3).loss == "mse"


def test_a_class_that_a_fit_lacks_has_no_probability():
    y = np.append("a", LABELS[1:])
    result = error(DummyClassifier(), y=y, loss="log_loss")
    assert result.row_losses[0] == pytest.approx(-np.log(np.finfo(float).eps))
    assert result.row_losses[1:].max() < 1


def test_clusters_are_left_out_whole():
    x, y, cluster = np.repeat(X, 5, axis=0), np.repeat(Y, 5), np.repeat(np.arange(40), 5)
    result, expected = (
        error(KNeighborsRegressor(1), x, y, cluster=cluster),
        error(KNeighborsRegressor(1)),
    )
    assert result.row_losses[::5] == pytest.approx(expected.row_losses)


def test_strata_keep_a_rare_class_in_every_fit():
    y = np.arange(40) % 20 == 7
    with pytest.raises(ValueError, match="pass strata=y"):
        error(LogisticRegression(), y=y)
    assert error(LogisticRegression(), y=y, strata=y).out_of_bag == pytest.approx(0.05, abs=0.03)


@pytest.mark.parametrize("convert", [pd.DataFrame, sparse.coo_matrix, np.ndarray.tolist])
def test_every_kind_of_data_gives_one_answer(convert):
    model = DecisionTreeClassifier(max_depth=1)
    result = error(model, convert(X), LABELS.tolist())
    assert result.row_losses == pytest.approx(error(model, y=LABELS).row_losses)


def test_the_seed_settles_a_random_learner_whatever_the_workers():
    from joblib import parallel_config

    model = ExtraTreesRegressor(1, warm_start=True).fit(X, Y)
    result = error(model, rng=None)
    assert result.out_of_bag > 0.5  # the earlier fit, which has seen every row, is forgotten
    with parallel_config("threading"):
        assert np.array_equal(error(model, rng=result.seed, n_jobs=2).row_losses, result.row_losses)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((LinearRegression,), {}, r"such as LinearRegression\(\)"),
        ((LinearRegression(), X[:5]), {}, "X has 5 rows but y has 40"),
        ((LinearRegression(), X, X), {}, "one value a row"),
        ((LinearRegression(), X, np.append(Y[1:], np.nan)), {}, "missing"),
        ((LinearRegression(),), {"loss": "brier"}, "predict_proba"),
        ((LinearRegression(),), {"loss": "auc"}, "Unknown loss"),
        ((LinearRegression(),), {"loss": sk.r2_score}, "one loss for each of 40 rows"),
        ((LogisticRegression(), X, LABELS), {"loss": "mse"}, "needs numbers in y"),
        ((LinearRegression(), X, 1 * (Y > 0)), {"loss": "misclassification"}, "No prediction is"),
        ((LinearRegression(),), {"n_resamples": 3}, "Use more resamples"),
        ((lambda x, y, new: np.full(len(new), np.nan),), {}, "not finite"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        error(*arguments, **options)


@pytest.mark.parametrize(
    "function",
    [
        sk.zero_one_loss,
        sk.mean_squared_error,
        sk.mean_absolute_error,
        sk.log_loss,
        sk.brier_score_loss,
    ],
)
def test_scikit_learn_s_losses_work_as_they_are(function):
    y = 1 * (Y > 0)
    model = LogisticRegression().fit(X, y)
    of_chances = function in (sk.log_loss, sk.brier_score_loss)
    expected = function(y, model.predict_proba(X)[:, 1] if of_chances else model.predict(X))
    assert error(model, y=y, loss=function).apparent == pytest.approx(expected)
