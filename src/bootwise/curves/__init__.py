"""Smoothers as statistics: each gives the fitted curve on a grid, so every interval applies."""

from bootwise.curves.local import local_linear
from bootwise.curves.regressors import regressor
from bootwise.curves.spline import smoothing_spline

__all__ = ["local_linear", "regressor", "smoothing_spline"]
