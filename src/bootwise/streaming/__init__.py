"""Data larger than memory, resampled one partition at a time."""
