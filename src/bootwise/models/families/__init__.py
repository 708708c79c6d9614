"""The laws that a response may follow, given its linear predictor."""
