"""Unsupervised domain adaptation: methods for a target whose rows have no labels."""
