"""What the metrics refuse, and how they say so."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk
from support import boot, quiet

import bootwise as bw
from bootwise.stats import metric

Y = np.arange(40) % 2
SCORES = (Y + np.arange(40) % 7) / 8
TEXT = np.array(["ham", "spam"])[Y]


@pytest.mark.parametrize(
    ("data", "statistic", "message"),
    [
        (Y, "auc", "needs the truth and then a column for each model"),
        ((SCORES, Y), "auc", "The truth comes first"),
        ((Y, SCORES), "f1", "give the metric a threshold"),
        ((0 * Y, SCORES), "auc", "lacks a class"),
        ((Y, 2 * SCORES), "brier", "Expected probabilities"),
        ((TEXT, TEXT), "f1", "Say which of 'ham', 'spam' is the positive class"),
        ((TEXT, Y), "accuracy", "No prediction can be right"),
        ((TEXT, np.array(["ham", "Spam"])[Y]), "accuracy", "'Spam' in column 1 is 'spam'"),
        ((np.arange(40) % 3, Y), "f1", "average='macro'"),
        ((np.arange(40) % 3, SCORES), "auc", "needs a column for each"),
        ((0 * Y, SCORES), "r2", "is constant"),
        ((Y, np.append(SCORES[1:], np.nan)), "auc", "missing"),
        ((Y, SCORES), partial(sk.roc_auc_score, sample_weight=Y), "fixed sample_weight"),
    ],
)
def test_bad_data_are_refused(data, statistic, message):
    with pytest.raises(ValueError, match=message):
        boot(data, statistic)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("auc", {"threshold": 0.5}, "has no option 'threshold'"),
        ("f1", {"threshold": np.nan}, "finite number"),
        ("f1", {"zero_division": 2}, "0, 1 or NaN"),
        ("roc_auk", {}, "Unknown metric"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        metric(name, **options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_truth_may_be_the_stratum(frame):
    result = boot(frame({"y": TEXT, "score": SCORES}), "auc", strata="y")
    assert np.array_equal(result.replicates, boot((Y, SCORES), "auc", strata=Y).replicates)


@pytest.mark.parametrize("name", ["auc", "log_loss"])
def test_scores_that_are_plainly_for_the_other_label_are_pointed_out(name):
    with pytest.warns(bw.BootstrapWarning, match="pos_label='ham'"):
        boot((TEXT, 1 - Y / 4 - SCORES / 2), name)


def test_any_function_is_a_metric_of_each_model():
    def cost(truth, score, price):
        return price * np.mean(truth > score)

    result = boot((Y, SCORES, 1 - SCORES / 2), metric(cost, price=3), n_resamples=20)
    assert result.estimate == pytest.approx([cost(Y, SCORES, 3), cost(Y, 1 - SCORES / 2, 3)])


@quiet
@pytest.mark.parametrize("name", ["auc", "brier", "mae"])
def test_a_scheme_that_reorders_rows_gives_the_function_s_replicates(name):
    plain = {"auc": sk.roc_auc_score, "brier": sk.brier_score_loss, "mae": sk.mean_absolute_error}
    options = {"scheme": bw.schemes.Blocks(4), "n_resamples": 10}
    expected = boot(np.arange(40), lambda rows: plain[name](Y[rows], SCORES[rows]), **options)
    assert boot((Y, SCORES), name, **options).replicates == pytest.approx(expected.replicates)


def test_an_unknown_name_is_answered_with_every_metric():
    with pytest.raises(ValueError, match=r"'mean', .*'auc', .*'f1', .*'r2'"):
        boot((Y, SCORES), "mcc")


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([0, 1], ["p0", "p1"]),
        ([-1, 1], ["p_-1", "p_1"]),
        ([1, 2, 11], ["class1", "class2", "class11"]),
        (["not spam", "spam"], ["P(x) not spam", "P(x) spam"]),
        (["Ant", "Cat", "Dog"], ["p_ant", "p_cat", "p_dog"]),
        (["ant", "cat", "dog"], ["ant_prob", "cat_prob", "dog_prob"]),
        (["A", "B", "a"], ["p_A", "p_B", "p_a"]),
    ],
)
def test_columns_are_matched_to_the_classes_that_they_name(labels, names):
    truth = np.resize(labels, 40)
    chances = np.random.default_rng(0).dirichlet(np.ones(len(labels)), 40)
    frame = pd.DataFrame(chances, columns=names).assign(y=truth).iloc[:, ::-1]
    assert boot(frame, "log_loss").estimate == pytest.approx(sk.log_loss(truth, chances))


def test_a_stray_label_does_not_merge_three_models_into_one():
    frame = pd.DataFrame({"y": [9, *Y[1:]], "a": SCORES, "b": SCORES**2, "c": SCORES**3})
    for data in (frame, tuple(frame[name] for name in frame)):
        with pytest.raises(ValueError, match=r"3 classes: 0, 1, 9\. The columns"):
            boot(data, "auc")


@pytest.mark.parametrize("positive", ["ham", "spam"])
def test_a_threshold_takes_both_columns_of_predict_proba_as_one_model(positive):
    both = np.column_stack([1 - SCORES, SCORES])
    result = boot((TEXT, both), metric("recall", threshold=0.45, pos_label=positive))
    expected = both[positive == TEXT, int(positive == "spam")] >= 0.45
    assert result.estimate == pytest.approx(expected.mean())


@pytest.mark.parametrize("statistic", ["average_precision", metric("f1", threshold=0.5)])
def test_scores_for_class_2_are_not_silently_taken_for_class_1(statistic):
    with pytest.warns(bw.BootstrapWarning, match="taken to be for 1, .*pos_label=2"):
        boot((Y + 1, (0.4 * Y + SCORES) / 1.4), statistic)
