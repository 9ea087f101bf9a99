"""Studies of a user's own files, which end in a verdict and a saved model."""
