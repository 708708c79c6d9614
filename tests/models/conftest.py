import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """A response for each family, on two numbers and a factor."""
    rng = np.random.default_rng(11)
    n = 120
    x, z, g = rng.normal(size=n), rng.uniform(1, 3, n), rng.choice(list("abc"), n)
    eta = 0.5 * x - 0.3 * z + 0.6 * (g == "b") + 0.4
    noisy = np.c_[0 * eta, eta, -eta] + rng.gumbel(size=(n, 3))
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": g,
            "site": np.arange(n) % 30,
            "gaussian": eta + rng.standard_t(6, n),
            "binomial": (eta + rng.logistic(size=n) > 0).astype(int),
            "multinomial": noisy.argmax(axis=1),
            "poisson": rng.poisson(np.exp(eta + 1)),
            "negative_binomial": rng.poisson(np.exp(eta + 1) * rng.gamma(2, 0.5, n)),
            "gamma": rng.gamma(3, np.exp(eta) / 3),
        }
    )


@pytest.fixture(
    params=["gaussian", "binomial", "multinomial", "poisson", "negative_binomial", "gamma"]
)
def family(request):
    return request.param
