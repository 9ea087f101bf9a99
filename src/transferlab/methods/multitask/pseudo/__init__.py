"""Image classifiers that also learn label-free pseudo-tasks, and their baselines."""
