"""Statistics that take a setting, and ways to describe your own."""

from bootwise.stats.features import of_means
from bootwise.stats.functions import function
from bootwise.stats.metrics.catalogue import metric
from bootwise.stats.order import quantile, trimmed_mean
from bootwise.stats.reduction import per_cluster
from bootwise.stats.weighting import weighted

__all__ = ["function", "metric", "of_means", "per_cluster", "quantile", "trimmed_mean", "weighted"]
