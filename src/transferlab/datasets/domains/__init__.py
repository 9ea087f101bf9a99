"""Data sets with a source and a target domain. Each has FILES, TASKS, NUMERIC_LABEL and load."""
