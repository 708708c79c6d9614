"""Awkward data get a right answer, or an error that names the column."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bootwise as bw


def test_the_three_ways_to_call_agree(frame):
    before, x = frame.copy(), frame[["x", "z"]]
    expected = bw.fit(frame, "gaussian ~ x + z").params
    assert bw.fit((x, frame["gaussian"])).params.to_dict() == pytest.approx(expected.to_dict())
    with_ones = np.c_[np.ones(120), x]
    assert_allclose(bw.fit((with_ones, frame["gaussian"]), intercept=False).params, expected)
    assert_allclose(bw.fit(frame[["gaussian", "x", "z"]], "gaussian ~ .").params, expected)
    shape, _, scale = stats.gamma.fit(frame["gamma"], floc=0)
    assert_allclose(bw.fit(frame["gamma"], family="gamma").params, np.log([shape * scale, shape]))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("gaussian ~ x + z + I(2 * x + 1)", {}, r"'I\(2 \* x \+ 1\)' is collinear with 'x'"),
        ("gaussian ~ x + I(0 * z + 3)", {}, r"'I\(0 \* z \+ 3\)' is constant"),
        ("gaussian ~ X", {}, "Unknown column 'X'. Did you mean 'x'"),
        ("gaussian ~ log(x)", {}, r"'log\(x\)' is nan"),
        ("gaussian ~ x", {"family": "gamma"}, "'gaussian' is -.* takes positive numbers"),
        ("gamma ~ x", {"family": "poisson"}, "'gamma' is .* takes whole numbers"),
        ("poisson ~ x", {"family": "binomial"}, "'poisson' is .* takes 0 and 1"),
        ("g ~ x", {"family": "binomial"}, "'g' has the classes 'a', 'b', 'c'"),
        ("gamma ~ x", {"family": "multinomial"}, "'gamma' has fractions"),
        ("x ~ I(2 * x)", {}, "fits 'x' exactly"),
        ("poisson ~ z", {"family": "poisson", "exposure": "x"}, "positive, but column 'x'"),
        ("gaussian ~ x", {"exposure": "z"}, "log link"),
        ("gaussian ~ x", {"family": "gausian"}, "Did you mean 'gaussian'"),
        ("gaussian ~ x", {"ridge": -1}, "ridge must be"),
        ("gaussian ~ x", {"intercept": False}, "0 \\+ x"),
        ("gaussian ~ C(x):C(z)", {}, "14,400 levels"),
        ("x + z", {}, "one response"),
        ("gaussian ~ (x", {}, "Cannot read the formula"),
    ],
)
def test_refusals(frame, formula, options, message):
    with pytest.raises(ValueError, match=message):
        bw.fit(frame, formula, **options)


@pytest.mark.parametrize(
    "term", ["open('made', 'w')", "x.to_csv('made')", "I(x + 9**9**9)", "{x[0]}"]
)
def test_a_formula_runs_no_other_code(frame, term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="only columns, arithmetic and the functions"):
        bw.fit(frame, f"gaussian ~ {term}")
    assert not list(tmp_path.iterdir())


def test_odd_column_names_stay_text(frame):
    data = {"y": frame["gaussian"], "exit()": frame["x"], "dose mg": frame["z"]}
    expected = bw.fit(frame, "gaussian ~ x + z").params
    assert_allclose(bw.fit(data, "y ~ .").params, expected)
    assert_allclose(bw.fit(data, "y ~ `exit()` + abs(`dose mg`)").params, expected)


def test_missing_values_are_refused_or_counted(frame):
    holed = frame.assign(x=frame["x"].where(frame.index > 4), z=np.nan)
    with pytest.raises(ValueError, match=r"5 missing values .* 'x'"):
        bw.fit(holed, "gaussian ~ x")
    model = bw.fit(holed, "gaussian ~ x", nan_policy="omit", cluster="site")
    assert (model.n, model.n_dropped) == (115, 5)
    assert "5 with missing values left out" in repr(model)
    expected = bw.fit(frame[5:], "gaussian ~ x", cluster="site")
    assert_allclose(model.covariance(), expected.covariance())


def test_separation_is_named_and_still_predicts():
    data = {"x": np.tile(np.arange(5.0), 4), "g": list("a" * 15 + "b" * 5)}
    data["y"] = [0, 1, 1] * 5 + [1] * 5
    with pytest.warns(bw.BootstrapWarning, match=r"\(separation\) by 'g\[T.b\]'\."):
        model = bw.fit(data, "y ~ x + g", family="binomial")
    assert not model.has_maximum
    for call in (lambda: model.params, model.bootstrap, lambda: model.predictor("plugin")):
        with pytest.raises(ValueError, match=r"g\[T.b\]"):
            call()
    assert 0.8 < model.predictor(rng=1).predict({"x": 2, "g": "b"}).mean()[0] < 0.97
    assert bw.fit(data, "y ~ x + g", family="binomial", ridge=1).has_maximum


def test_counts_that_are_all_zero():
    with pytest.warns(bw.BootstrapWarning, match="'y' never varies"):
        model = bw.fit([0] * 10, family="poisson")
    assert model.predictor("bayes").predict().pmf(0) == pytest.approx(np.sqrt(10 / 11))
    assert model.predictor(rng=1).predict().pmf(0) == pytest.approx(np.sqrt(10 / 11), abs=0.01)
    with pytest.raises(ValueError, match="'y' never varies"):
        bw.fit([0] * 10, family="negative_binomial")


def test_a_ridge_fits_more_columns_than_rows():
    x = np.random.default_rng(5).normal(size=(8, 12))
    with pytest.raises(ValueError, match="8 rows cannot determine 13 coefficients"):
        bw.fit((x, x[:, 0]))
    low, high = bw.fit((x, x[:, 0]), ridge=1).predictor(rng=1).predict(x).interval()
    assert ((low < x[:, 0]) & (x[:, 0] < high)).all()


@pytest.mark.parametrize("by_formula", [True, False])
def test_new_columns_are_matched_by_name(frame, by_formula):
    given = (frame, "gaussian ~ x + z") if by_formula else ((frame[["x", "z"]], frame["gaussian"]),)
    model = bw.fit(*given)
    predict, expected = model.predictor("plugin").predict, model.params[:3] @ [1, 1, 2]
    for new in (pd.DataFrame({"z": [2], "other": ["?"], "x": [1]}), pd.Series({"z": 2, "x": 1})):
        assert predict(new).mean() == pytest.approx([expected])
    with pytest.raises(ValueError, match="lack 'z'"):
        predict(frame[["x", "site"]])
    with pytest.raises(ValueError, match="'z' of the new rows has a missing value at position 1"):
        predict({"x": 1, "z": [1, np.nan]})
    with pytest.raises(ValueError, match="'x', 'z'"):
        predict(np.ones((2, 3)))


def test_new_rows_use_the_levels_and_centres_of_the_fit(frame):
    predict = bw.fit(frame, "gaussian ~ scale(x) + poly(z, 2) + g").predictor("plugin").predict
    chosen = (frame["g"] == "c").to_numpy()
    assert_allclose(predict(frame[chosen]).mean(), predict(frame).mean()[chosen])
    with pytest.raises(ValueError, match=r"Column 'g' has a level .* 'd'"):
        predict(frame.assign(g="d"))


def test_exposure_is_needed_to_predict_only_if_it_was_fitted(frame):
    exposed = bw.fit(frame, "poisson ~ x", family="poisson", exposure="z").predictor("plugin")
    with pytest.raises(ValueError, match="give column 'z' or exposure="):
        exposed.predict({"x": 0})
    once, twice = exposed.predict({"x": [0, 0]}, exposure=[1, 2]).mean()
    assert twice == pytest.approx(2 * once)
    with pytest.raises(ValueError, match="without exposure"):
        bw.fit([1, 2], family="poisson").predictor("plugin").predict(exposure=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "bagged"}, "Unknown predictor"),
        ({"scheme": "parametric"}, "'bootstrap' predictor alone"),
        ({"method": "plugin", "prior": stats.norm()}, "'bayes' and 'auto' predictors alone"),
        ({"prior": {"slope": stats.norm()}}, "Unknown parameter 'slope'"),
        ({"n_resamples": 10**13}, "GB of memory"),
        ({"n_draws": 5}, "n_draws must be"),
    ],
)
def test_mistaken_options(frame, options, message):
    with pytest.raises(ValueError, match=message):
        bw.fit(frame, "gaussian ~ x").predictor(**options)


@pytest.mark.parametrize("name", ["Intercept", "log_sigma"])
def test_a_column_may_not_take_a_parameters_name(frame, name):
    with pytest.raises(ValueError, match=f"named '{name}'"):
        bw.fit((frame[["x"]].rename(columns={"x": name}), frame["gaussian"]))


def test_a_categorical_response_keeps_its_own_baseline(frame):
    answer = pd.Categorical.from_codes(frame["binomial"], ["stayed", "left", "unused"])
    own = frame.assign(answer=answer)
    expected = bw.fit(frame, "binomial ~ x", family="binomial").params
    for data, formula in ((own, "answer ~ x"), ((own[["x"]], own["answer"]), None)):
        model = bw.fit(data, formula, family="binomial")
        assert model.classes == ("stayed", "left")
        assert_allclose(model.params, expected)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_a_response_with_little_noise_converges(frame, family):
    for seed in range(20):
        y = np.random.default_rng(seed).poisson(1e10 * np.exp(frame["x"] / 10))
        found = bw.fit((frame["x"], y), family=family).params[:2]
        assert_allclose(found, [np.log(1e10), 0.1], atol=1e-5)  # about ten standard errors
