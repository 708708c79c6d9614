"""The laws that `bootwise.fit` can fit. Pass one as ``family=``, or just its name."""

from bootwise.models.families.base import Family
from bootwise.models.families.categorical import Binomial, Multinomial
from bootwise.models.families.continuous import Gamma, Gaussian
from bootwise.models.families.counts import NegativeBinomial, Poisson
from bootwise.models.families.custom import Custom

__all__ = [
    "Binomial",
    "Custom",
    "Family",
    "Gamma",
    "Gaussian",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
]
