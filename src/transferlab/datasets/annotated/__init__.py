"""Images with several targets, for `multi-task` studies.

Each file has FILES, TASK (its name in the results), TARGETS, ALL_TASKS (its name for the method
that learns them all) and `load`. That gives a `Dataset`, with a `test` set among its `fixed_rows`.
A plug-in needs only TARGETS and `load`.
"""
