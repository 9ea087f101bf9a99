"""Tables for `linear-multi-task` studies, in which each domain is a task.

Each file has FILES, TASK (its name in the results) and `load`, which gives a `Dataset`.
"""
