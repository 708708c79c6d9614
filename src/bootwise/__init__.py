"""How sure is this? Bootstrap errors and intervals for any statistic.

Start with `bootstrap`. Everything loads on first use, so importing costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bootwise import curves, datasets, schemes, stats
    from bootwise.api import abc_exponential_family, abc_interval, bayesian_bootstrap, bootstrap
    from bootwise.inference.abc import ABCInterval
    from bootwise.inference.interval import ConfidenceInterval
    from bootwise.inference.posterior import Posterior
    from bootwise.inference.result import BootstrapResult
    from bootwise.inference.wild_cluster import WildClusterTest
    from bootwise.messages import BootstrapWarning
    from bootwise.wild import wild_cluster_test

__version__ = "0.1.0"

__all__ = [
    "ABCInterval",
    "BootstrapResult",
    "BootstrapWarning",
    "ConfidenceInterval",
    "Posterior",
    "WildClusterTest",
    "abc_exponential_family",
    "abc_interval",
    "bayesian_bootstrap",
    "bootstrap",
    "curves",
    "datasets",
    "schemes",
    "stats",
    "wild_cluster_test",
]

_HOMES = {
    "ABCInterval": "inference.abc",
    "BootstrapResult": "inference.result",
    "BootstrapWarning": "messages",
    "ConfidenceInterval": "inference.interval",
    "Posterior": "inference.posterior",
    "WildClusterTest": "inference.wild_cluster",
    "abc_exponential_family": "api",
    "abc_interval": "api",
    "bayesian_bootstrap": "api",
    "bootstrap": "api",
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
