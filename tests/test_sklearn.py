import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import bootwise as bw
from bootwise.sklearn import PredictiveClassifier, PredictiveRegressor, log_score

RNG = np.random.default_rng(7)
X = RNG.normal(size=(90, 2))
COUNTS = RNG.poisson(np.exp(2 + X[:, 0]) * RNG.gamma(1, size=90))


@parametrize_with_checks(
    [PredictiveRegressor(n_resamples=20), PredictiveClassifier(n_resamples=20)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_adapter_gives_the_librarys_answer():
    estimator = PredictiveRegressor("poisson", ridge=0, random_state=1).fit(X, COUNTS)
    expected = bw.fit((X, COUNTS), family="poisson").predictor(rng=1).predict(X[:3])
    assert_allclose(estimator.predict(X[:3]), expected.mean())
    assert_allclose(estimator.predict_interval(X[:3], 0.9).T, expected.interval(0.9))
    with pytest.raises(ValueError, match="use PredictiveClassifier"):
        PredictiveRegressor("binomial").fit(X, COUNTS > 5)


def test_a_grid_search_over_a_pipeline_finds_the_right_family():
    pipeline = make_pipeline(StandardScaler(), PredictiveRegressor(n_resamples=50, random_state=1))
    grid = {"predictiveregressor__family": ["gaussian", "poisson", "negative_binomial"]}
    search = GridSearchCV(pipeline, grid, scoring=log_score, cv=2).fit(X, COUNTS)
    assert list(search.best_params_.values()) == ["negative_binomial"]


def test_a_grid_search_over_a_classifier():
    labels = np.where(X[:, 0] + RNG.logistic(size=90) / 3 > 0, "up", "down")
    pipeline = make_pipeline(StandardScaler(), PredictiveClassifier(n_resamples=50, random_state=1))
    grid = {"predictiveclassifier__ridge": [1, 1000]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2).fit(X, labels)
    assert list(search.best_params_.values()) == [1]
    assert list(search.predict([[-2, 0], [2, 0]])) == ["down", "up"]
