"""Ways to solve an episode. Each file has `Options` and `classify`."""
