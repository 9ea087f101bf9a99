"""Data sets with a source and a target domain. Each has FILES, TASKS and load."""
