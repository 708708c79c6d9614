"""The options that ask for a posterior."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bootwise as bw
from bootwise.messages import choose


def resampler(
    bayes: bool, pseudo_counts: float | None = None, scheme: Any = None
) -> Callable[..., Any]:
    if bayes and scheme is not None:
        raise ValueError("--bayes weights independent rows or clusters, so it takes no --scheme.")
    if bayes:
        return partial(bw.bayesian_bootstrap, pseudo_counts=pseudo_counts)
    if pseudo_counts is not None:
        raise ValueError("--pseudo-counts is a prior for the Bayesian bootstrap. Add --bayes.")
    return partial(bw.bootstrap, scheme=scheme)


def updater(prior: str | None, likelihood: str, bayes: bool) -> Callable[[Any], Any]:
    """From a result to its posterior under the prior, if one was given."""
    method = choose("likelihood", likelihood, ("bca", "abc"))
    if prior is None:
        if method != "bca":
            raise ValueError("--likelihood is what a prior is multiplied by. Add --prior.")
        return lambda result: result
    if bayes:
        raise ValueError(
            "Give --prior or --bayes, not both. The prior of --bayes is pseudo_counts."
        )
    law = _distribution(prior)
    return lambda result: result.posterior(law, method)


def _distribution(text: str) -> Any:
    from scipy import stats

    from bootwise.schemes.parametric import parameter_names

    name, _, settings = text.replace("(", ":").rstrip(") ").partition(":")
    laws = [each for each, law in vars(stats).items() if isinstance(law, stats.rv_continuous)]
    name = choose("prior", "norm" if name.lower() == "normal" else name, laws)
    family = getattr(stats, name)
    try:
        law = family(*map(float, settings.split(",")))
        # One number after the shapes would be loc, where most people mean a scale or a rate.
        if len(law.args) != family.numargs + 1 and law.support()[0] < law.support()[1]:
            return law
    except (TypeError, ValueError):
        pass
    parameters = ",".join(parameter_names(family))
    raise ValueError(f"Write the prior as {name}:{parameters}, with valid numbers, not {text!r}.")
