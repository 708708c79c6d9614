"""Replicates -> errors, intervals and p-values; the result objects."""
