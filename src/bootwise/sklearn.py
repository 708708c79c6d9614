"""scikit-learn estimators whose predictions are whole distributions."""

from typing import Any, Self

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.models.distribution import PredictiveDistribution
from bootwise.models.families.catalogue import resolve_family
from bootwise.models.model import fit

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.pipeline import Pipeline
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("This needs scikit-learn: pip install 'bootwise[sklearn]'") from error

__all__ = ["PredictiveClassifier", "PredictiveRegressor", "log_score"]


class _Predictive(BaseEstimator):  # type: ignore[misc]
    def _fit(self, X: Floats, y: Array, family: Any) -> Self:
        self.model_ = fit((X, y), family=family, ridge=self.ridge, intercept=self.fit_intercept)
        self.predictor_ = self.model_.predictor(
            self.predictor,
            n_resamples=self.n_resamples,
            rng=self.random_state,
            n_jobs=self.n_jobs or 1,
        )
        return self

    def _distribution(self, X: Any) -> PredictiveDistribution:
        check_is_fitted(self)
        return self.predictor_.predict(validate_data(self, X, reset=False, dtype=np.float64))


class PredictiveRegressor(RegressorMixin, _Predictive):  # type: ignore[misc]
    """A generalized linear model that predicts with `bootwise.FittedModel.predictor`.

    Parameters
    ----------
    family : str or bootwise.families.Family
    predictor : {"auto", "plugin", "bayes", "bootstrap", "expansion"}
    ridge : float
        As the `alpha` of scikit-learn's ``Ridge`` on standardized columns. 0 turns it off.
    fit_intercept : bool
    n_resamples : int
    random_state : int or generator, optional
    n_jobs : int, optional

    Attributes
    ----------
    model_ : bootwise.FittedModel
    predictor_ : bootwise.Predictor
    """

    def __init__(
        self,
        family: Any = "gaussian",
        *,
        predictor: str = "auto",
        ridge: float = 1.0,
        fit_intercept: bool = True,
        n_resamples: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.family, self.predictor, self.ridge = family, predictor, ridge
        self.fit_intercept, self.n_resamples = fit_intercept, n_resamples
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        if resolve_family(self.family).classes is not None:
            raise ValueError("For classes, use PredictiveClassifier.")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float64, ensure_min_samples=2)
        return self._fit(X, y, self.family)

    def predict(self, X: Any) -> Floats:
        """The mean of each row's distribution."""
        return self._distribution(X).mean()

    def predict_distribution(self, X: Any) -> PredictiveDistribution:
        return self._distribution(X)

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        """The low and high limit for each row, as two columns."""
        return np.column_stack(self._distribution(X).interval(confidence_level))


class PredictiveClassifier(ClassifierMixin, _Predictive):  # type: ignore[misc]
    """Logistic regression, with probabilities that allow for the error of the fit.

    The parameters and attributes are those of `PredictiveRegressor`, without `family`. `ridge` is
    1 / C of scikit-learn's ``LogisticRegression`` on standardized columns.
    """

    def __init__(
        self,
        *,
        predictor: str = "auto",
        ridge: float = 1.0,
        fit_intercept: bool = True,
        n_resamples: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.predictor, self.ridge, self.fit_intercept = predictor, ridge, fit_intercept
        self.n_resamples, self.random_state, self.n_jobs = n_resamples, random_state, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs two or more.")
        return self._fit(X, codes, "binomial" if len(self.classes_) == 2 else "multinomial")

    def predict_proba(self, X: Any) -> Floats:
        return self._distribution(X).probabilities()

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def log_score(estimator: Any, X: Any, y: Any) -> float:
    """The mean log density of y under a regressor or its pipeline. Pass it as ``scoring=``."""
    while isinstance(estimator, Pipeline):
        estimator, X = estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X
    return float(estimator.predict_distribution(X).logpdf(np.ravel(y)).mean())
