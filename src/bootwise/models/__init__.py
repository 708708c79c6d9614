"""Likelihood fits, their criteria, and prediction that allows for a wrong model."""
