"""Learning methods. They know arrays and tensors, never paths or jobs."""
