"""Images with labels for several tasks.

Each has FILES, TASK (its name in the results), TASKS (what a network can learn) and load.
"""
