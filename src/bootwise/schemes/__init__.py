"""Where resamples come from. Pass one as ``scheme=``; the default draws rows or clusters."""

from bootwise.schemes.parametric import Parametric

__all__ = ["Parametric"]
