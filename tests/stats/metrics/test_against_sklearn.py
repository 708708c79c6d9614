"""Each metric against scikit-learn's, on the same weights."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn import metrics as sk
from support import boot, job_of, quiet

import bootwise as bw
from bootwise.schemes.jackknife import LeaveOut
from bootwise.schemes.resamples import Weights
from bootwise.stats import metric

pytestmark = quiet

SPAM = {"pos_label": "spam"}


def pair(name, function, kind, **options):
    return metric(name, **options), partial(function, **options), kind


# Ours, scikit-learn's, and the kind of data that they read.
METRICS = {
    "auc": ("auc", sk.roc_auc_score, "scores"),
    "auc of text": ("auc", sk.roc_auc_score, "text scores"),
    "auc of 3": ("auc", partial(sk.roc_auc_score, multi_class="ovr"), "3 scores"),
    "ap": ("average_precision", sk.average_precision_score, "scores"),
    "ap of 0": pair("average_precision", sk.average_precision_score, "scores", pos_label=0),
    "ap of text": pair("average_precision", sk.average_precision_score, "text scores", **SPAM),
    "ap of 3": ("average_precision", sk.average_precision_score, "3 scores"),
    "log_loss": ("log_loss", sk.log_loss, "scores"),
    "log_loss of text": ("log_loss", sk.log_loss, "text scores"),
    "log_loss of 3": ("log_loss", sk.log_loss, "3 scores"),
    "brier": ("brier", sk.brier_score_loss, "scores"),
    "brier of text": pair("brier", sk.brier_score_loss, "text scores", pos_label="ham"),
    "brier of 3": ("brier", sk.brier_score_loss, "3 scores"),
    "accuracy": ("accuracy", sk.accuracy_score, "3 labels"),
    "balanced_accuracy": ("balanced_accuracy", sk.balanced_accuracy_score, "3 labels"),
    "precision": ("precision", sk.precision_score, "labels"),
    "recall": ("recall", sk.recall_score, "labels"),
    "f1": ("f1", sk.f1_score, "labels"),
    "f1 of text": pair("f1", sk.f1_score, "text labels", **SPAM),
    "f1_macro": ("f1_macro", partial(sk.f1_score, average="macro"), "3 labels"),
    "weighted precision": pair("precision", sk.precision_score, "3 labels", average="weighted"),
    "micro recall": pair("recall", sk.recall_score, "3 labels", average="micro"),
    "mse": ("mse", sk.mean_squared_error, "numbers"),
    "rmse": ("rmse", sk.root_mean_squared_error, "numbers"),
    "mae": ("mae", sk.mean_absolute_error, "numbers"),
    "r2": ("r2", sk.r2_score, "numbers"),
}
each_metric = pytest.mark.parametrize("name", METRICS)


def example(kind, seed=0, n=90):
    """The truth and two models, with many ties."""
    rng = np.random.default_rng(seed)
    if kind == "numbers":
        truth = 1e4 + rng.normal(size=n)
        return truth, *(truth + rng.normal(size=(2, n)).round(1))
    if kind.startswith("3"):
        truth, names = rng.permutation(n) % 3, np.array(["bird", "cat", "dog"])
        scores = softmax((np.eye(3)[truth] + rng.normal(size=(2, n, 3))).round(), axis=2)
        return names[truth], *(scores if "scores" in kind else names[scores.argmax(axis=2)])
    truth = (rng.permutation(n) % 5 < 2).astype(int)
    names = np.array(["ham", "spam"] if "text" in kind else [0, 1])
    scores = expit(2 * truth - 1 + rng.normal(size=(2, n))).round(1)  # some are exactly 0 or 1
    return names[truth], *(scores if "scores" in kind else names[1 * (scores >= 0.5)])


def on_rows(function, data, resample=boot, **options):
    """The function on each resample's rows, by way of code that knows no metrics."""

    def each_model(rows, weights=None):
        truth, *models = (each[rows] for each in data)
        return [function(truth, model, sample_weight=weights) for model in models]

    if resample is boot:
        return boot(np.arange(len(data[0])), lambda rows: each_model(rows), **options)
    return resample(np.arange(len(data[0])), each_model, **options)


@each_metric
@pytest.mark.parametrize("design", ["rows", "clusters in strata", "clusters across groups"])
def test_replicates_equal_sklearn_on_the_same_resamples(name, design):
    ours, theirs, kind = METRICS[name]
    data, cluster = example(kind)[:2], np.arange(90) % 23
    options = {
        "rows": {},
        "clusters in strata": {"cluster": cluster, "strata": cluster % 2},
        "clusters across groups": {"cluster": cluster, "by": np.arange(90) % 2},
    }[design]
    result = boot(data, ours, n_resamples=5, **options)
    expected = on_rows(theirs, data, n_resamples=5, **options)
    assert np.ravel(result.estimate) == pytest.approx(expected.estimate, rel=1e-10)
    assert result.replicates.ravel() == pytest.approx(expected.replicates.ravel(), rel=1e-10)


@each_metric
def test_posterior_draws_equal_sklearn_on_the_same_weights(name):
    ours, theirs, kind = METRICS[name]
    data, options = example(kind)[:2], {"n_resamples": 3, "rng": 1}
    expected = on_rows(theirs, data, bw.bayesian_bootstrap, **options)
    draws = bw.bayesian_bootstrap(data, ours, **options).draws
    assert draws == pytest.approx(expected.draws[:, 0], rel=1e-6)  # weights have single precision


@pytest.mark.parametrize("name", ["auc", "ap of 3", "f1 of text", "f1_macro", "brier", "r2"])
def test_models_are_compared_in_pairs_within_groups(name):
    ours, theirs, kind = METRICS[name]
    data, options = example(kind), {"by": np.arange(90) % 2, "n_resamples": 5}
    result = boot(dict(zip(["truth", "old", "new"], data, strict=True)), ours, **options)
    gain = result.contrast("old")
    assert gain.labels == [(0, "new"), (1, "new")]
    each = on_rows(theirs, data, **options).replicates
    assert gain.replicates == pytest.approx(each[:, 1::2] - each[:, ::2], abs=1e-10)


@given(name=st.sampled_from(list(METRICS)), seed=st.integers(0, 2**32))
def test_any_weights_give_sklearn_s_value(name, seed):
    ours, theirs, kind = METRICS[name]
    data, rng = example(kind, seed, n=40)[:2], np.random.default_rng(seed)
    weights = rng.exponential(size=40) * (rng.random(40) < 0.8)
    job = job_of(data, ours)
    value = job.terms[0].origin + job.evaluate(Weights(weights[:, None], weights.sum()))[0, 0]
    assert value == pytest.approx(theirs(*data, sample_weight=weights), rel=1e-10)


@each_metric
def test_frequencies_are_weights(name):
    ours, theirs, kind = METRICS[name]
    data, counts = example(kind)[:2], 1000 * (1 + np.arange(90) % 7)
    result = boot(data, ours, frequencies=counts, n_resamples=2)
    assert result.estimate == pytest.approx(theirs(*data, sample_weight=counts), rel=1e-10)


@pytest.mark.parametrize("name", ["auc of text", "f1 of text", "f1_macro"])
def test_pooled_rows_give_the_same_law(name, monkeypatch):
    ours, theirs, kind = METRICS[name]
    data = example(kind, n=4000)[:2]
    assert len(job_of(data, ours).units) < 30
    pooled = boot(data, ours)
    monkeypatch.setattr("bootwise.data.reshape._ROWS_PER_COUNT", 4000)
    plain = boot(data, ours)
    assert pooled.estimate == pytest.approx(theirs(*data), rel=1e-10)
    assert pooled.standard_error == pytest.approx(plain.standard_error, rel=4 / np.sqrt(9999))
    assert pooled.acceleration == pytest.approx(plain.acceleration, abs=1e-9)


@each_metric
@pytest.mark.parametrize("stratified", [False, True])
def test_closed_jackknife_equals_leaving_out(name, stratified):
    ours, _, kind = METRICS[name]
    data = example(kind)[:2]
    strata = data[0] > 1e4 if kind == "numbers" else data[0]
    job = job_of(data, ours, strata=strata if stratified else None)
    plan = LeaveOut(job.units, job.stream, ordered=False)
    assert job.jackknife.values == pytest.approx(job.evaluate(plan.draw(0, len(plan))), rel=1e-9)


@each_metric
def test_sklearn_s_functions_take_the_fast_path(name):
    ours, theirs, kind = METRICS[name]
    data = example(kind)
    assert all(term.compiled for term in job_of(data, theirs).terms)
    expected = boot(data, ours, n_resamples=20).replicates
    assert np.array_equal(boot(data, theirs, n_resamples=20).replicates, expected)


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (sk.matthews_corrcoef, "text labels"),
        (partial(sk.roc_auc_score, max_fpr=0.3), "scores"),
        (partial(sk.accuracy_score, normalize=False), "labels"),
        (partial(sk.fbeta_score, beta=2), "labels"),
    ],
)
def test_its_other_functions_and_options_are_called_as_they_are(function, kind):
    data, options = example(kind), {"n_resamples": 4, "rng": 1}
    expected = on_rows(function, data, **options).replicates
    assert boot(data, function, **options).replicates == pytest.approx(expected)
    expected = on_rows(function, data, bw.bayesian_bootstrap, **options).draws
    assert bw.bayesian_bootstrap(data, function, **options).draws == pytest.approx(expected)


def test_several_outputs_go_to_sklearn():
    truth, guess = np.random.default_rng(0).normal(size=(2, 30, 2))
    result = boot((truth, guess), sk.r2_score, n_resamples=4)
    expected = on_rows(sk.r2_score, (truth, guess), n_resamples=4)
    assert result.replicates == pytest.approx(expected.replicates[:, 0])


def test_a_threshold_turns_scores_into_labels():
    truth, scores, _ = example("text scores")
    result = boot((truth, scores), metric("f1", threshold=0.5, **SPAM), n_resamples=2)
    labels = np.where(scores >= 0.5, "spam", "ham")
    assert result.estimate == pytest.approx(sk.f1_score(truth, labels, **SPAM))


def test_both_columns_of_predict_proba_are_one_model():
    truth, scores, _ = example("scores")
    both = np.column_stack([1 - scores, scores])
    assert boot((truth, both), "auc").estimate == pytest.approx(sk.roc_auc_score(truth, scores))


def test_columns_named_for_classes_may_come_in_any_order():
    truth, scores, _ = example("3 scores")
    frame = pd.DataFrame({"y": truth, "p_dog": scores[:, 2], "p_bird": scores[:, 0]})
    result = boot(frame.assign(p_cat=scores[:, 1]), "log_loss", n_resamples=2)
    assert result.estimate == pytest.approx(sk.log_loss(truth, scores))
