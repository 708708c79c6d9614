"""Where resamples come from. Pass one as ``scheme=``; the default draws rows or clusters."""

from bootwise.schemes.blocks import Blocks, Stationary
from bootwise.schemes.parametric import Parametric
from bootwise.schemes.persistence import block_lengths
from bootwise.schemes.regression import Residual, Wild
from bootwise.schemes.subsample import Subsample

__all__ = ["Blocks", "Parametric", "Residual", "Stationary", "Subsample", "Wild", "block_lengths"]
