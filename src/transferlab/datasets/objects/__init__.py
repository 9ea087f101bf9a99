"""Sets of labelled pictures for pseudo-task studies. Each has FILES and load."""
