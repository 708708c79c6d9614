"""Seven regressions on public data, and the paper's examples, against ../shared/reference."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bootwise as bw


@pytest.fixture(scope="module")
def values(shared):
    return json.loads((shared / "reference" / "prediction.json").read_text())


@pytest.fixture(scope="module", params=range(7))
def case(request, values, shared):
    expected = values["regressions"][request.param]
    data = pd.read_csv(shared / "data" / "prediction" / expected["data"])
    family = expected["family"].replace("negbin", "negative_binomial")
    return bw.fit((data.drop(columns="y"), data["y"]), family=family), expected


def test_fit_and_criteria(case):
    model, expected = case
    assert list(model.params.index[1:]) == expected["parameters"][1:]
    found = {
        "mle": model.params,
        "loglik": model.log_likelihood,
        "aic": model.aic,
        "tic": model.tic,
        "sandwich_se": np.sqrt(np.diag(model.covariance())),
        "model_se": np.sqrt(np.diag(model.covariance("model"))),
        "eigenvalues": model.misspecification(19, rng=1).eigenvalues,
    }
    for name, value in found.items():
        assert_allclose(value, expected[name], rtol=2e-6, err_msg=name)


def test_bias_and_firth(case):
    model, expected = case
    estimate = model._estimate
    k2 = estimate.n * estimate.to_parameters @ model._information.bias
    errors = np.array(expected["sandwich_se"])
    assert_allclose(k2 / errors, expected["k2"] / errors, atol=1e-4, rtol=1e-5)
    if "firth" in expected:
        firth = estimate.to_parameters @ estimate.firth.start[:, 0]
        assert_allclose(firth, expected["firth"], rtol=1e-4)


def log_density(model, expected, method):
    predictor = model.predictor(method, n_resamples=4000, rng=1)
    return predictor.predict(np.array(expected["new_X"])).logpdf(expected["new_y"]), predictor


def test_plugin(case):
    assert_allclose(log_density(*case, "plugin")[0], case[1]["plugin_log_density"], rtol=2e-6)


@pytest.mark.parametrize(
    ("method", "key"),
    [("bootstrap", "textbook_bootstrap"), ("bayes", "bayes"), ("auto", "stacked")],
)
def test_predictive_densities(case, method, key):
    found, predictor = log_density(*case, method)
    expected = case[1][key]
    assert (abs(found - expected["log_density"]) < expected.get("tolerance_at_4000", 1e-5)).all()
    if method == "auto":
        weight = predictor.diagnostics["bootstrap_weight"]
        assert weight == pytest.approx(expected["weight"], abs=expected["weight_tolerance"])


def test_bootstrap_criterion(case):
    model, expected = case
    if "eic" not in expected:
        with pytest.raises(ValueError, match="separated"):
            model.eic(4000, rng=1)
        return
    goal = expected["eic"]
    assert model.eic(4000, rng=1) == pytest.approx(goal["value"], abs=goal["tolerance_at_4000"])


def test_the_gallerys_sketch_has_six_panels(monkeypatch):
    import fushiki_figures
    import matplotlib.pyplot as plt

    simulate = fushiki_figures.simulate
    monkeypatch.setattr(fushiki_figures, "simulate", lambda panel, n, _: simulate(panel, n, 2))
    figure = fushiki_figures.sketch()
    assert figure is plt.gcf()
    assert [ax.get_title()[:2] for ax in figure.axes] == list(fushiki_figures.PANELS)
    plt.close(figure)


@pytest.mark.parametrize("panel", ["1a", "1b", "2a", "2b", "3a", "3b"])
def test_the_papers_examples(values, panel):
    from fushiki_figures import simulate

    expected = values["panels"][panel]
    risk = simulate(panel, 20, 300, ["plugin", "bayes", "bootstrap"])
    assert risk.eigenvalues[0] == pytest.approx(expected["eigenvalue"], rel=1e-4)
    for other in ("bayes", "plugin"):
        gain = risk.difference(other, "bootstrap")
        goal = expected["by_N"]["20"][f"{other}_minus_bootstrap"]["value"]
        goal -= expected["eigenvalue"] ** 2 / 2000  # for B = 1000
        assert 20 * gain.value == pytest.approx(goal, abs=4 * 20 * gain.standard_error)
    assert 20 * risk.difference("bayes").theory == pytest.approx(expected["c"], rel=1e-3)
