"""A learner's error on new rows, from its fits to resamples."""
