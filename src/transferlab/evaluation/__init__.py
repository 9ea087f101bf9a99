"""Splits, episodes, metrics and verdicts."""
