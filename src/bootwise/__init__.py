"""How sure is this? Bootstrap errors and intervals for any statistic.

Start with `bootstrap`. Everything loads on first use, so importing costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bootwise import curves, datasets, families, schemes, stats, trees
    from bootwise.api import abc_exponential_family, abc_interval, bayesian_bootstrap, bootstrap
    from bootwise.inference.abc import ABCInterval
    from bootwise.inference.interval import ConfidenceInterval
    from bootwise.inference.posterior import Posterior
    from bootwise.inference.regions import RegionConfidence
    from bootwise.inference.result import BootstrapResult
    from bootwise.inference.wild_cluster import WildClusterTest
    from bootwise.messages import BootstrapWarning
    from bootwise.models.distribution import PredictiveDistribution
    from bootwise.models.model import FittedModel, fit
    from bootwise.models.predictor import Predictor
    from bootwise.models.risk import simulate_risk
    from bootwise.out_of_bag.estimates import ErrorEstimates
    from bootwise.out_of_bag.resampling import prediction_error
    from bootwise.regions import region_confidence
    from bootwise.wild import wild_cluster_test

__version__ = "0.1.0"

__all__ = [
    "ABCInterval",
    "BootstrapResult",
    "BootstrapWarning",
    "ConfidenceInterval",
    "ErrorEstimates",
    "FittedModel",
    "Posterior",
    "PredictiveDistribution",
    "Predictor",
    "RegionConfidence",
    "WildClusterTest",
    "abc_exponential_family",
    "abc_interval",
    "bayesian_bootstrap",
    "bootstrap",
    "curves",
    "datasets",
    "families",
    "fit",
    "prediction_error",
    "region_confidence",
    "schemes",
    "simulate_risk",
    "stats",
    "trees",
    "wild_cluster_test",
]

_HOMES = {
    "ABCInterval": "inference.abc",
    "BootstrapResult": "inference.result",
    "BootstrapWarning": "messages",
    "ConfidenceInterval": "inference.interval",
    "ErrorEstimates": "out_of_bag.estimates",
    "FittedModel": "models.model",
    "Posterior": "inference.posterior",
    "PredictiveDistribution": "models.distribution",
    "Predictor": "models.predictor",
    "RegionConfidence": "inference.regions",
    "WildClusterTest": "inference.wild_cluster",
    "abc_exponential_family": "api",
    "abc_interval": "api",
    "bayesian_bootstrap": "api",
    "bootstrap": "api",
    "prediction_error": "out_of_bag.resampling",
    "fit": "models.model",
    "region_confidence": "regions",
    "simulate_risk": "models.risk",
    "wild_cluster_test": "wild",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bootwise' has no attribute {name!r}")
    module = import_module(f"bootwise.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
