"""A file for each kind of target: what a model predicts."""
