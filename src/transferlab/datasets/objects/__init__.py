"""Sets of labelled pictures for pseudo-task studies. Each has FILES, TASK and load."""
