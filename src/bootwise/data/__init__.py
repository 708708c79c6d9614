"""Arrays, frames and files in: validation, labels, units and example data."""
