"""The built-in families by name."""

from typing import Any

from bootwise.messages import choose
from bootwise.models.families.base import Family
from bootwise.models.families.categorical import Binomial, Multinomial
from bootwise.models.families.continuous import Gamma, Gaussian
from bootwise.models.families.counts import NegativeBinomial, Poisson

_NAMED = (Gaussian(), Binomial(), Multinomial(), Poisson(), NegativeBinomial(), Gamma())
FAMILIES: dict[str, Family] = {each.name: each for each in _NAMED}


def resolve_family(family: Any) -> Family:
    if isinstance(family, Family):
        return family
    if isinstance(family, str):
        return FAMILIES[choose("family", family, FAMILIES)]
    raise TypeError(
        "family must be a name, such as 'poisson', or made with bw.families, as in Gamma(shape=2) "
        f"or Custom(scipy.stats.t); not {family!r:.60}."
    )
