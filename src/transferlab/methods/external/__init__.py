"""Methods that wrap somebody else's estimator."""
