"""Ways to turn a fit into a predictive distribution."""
