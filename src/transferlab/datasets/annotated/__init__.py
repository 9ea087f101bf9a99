"""Images with labels for several tasks.

Each has FILES, TASK (its name in the results), TASKS (what a network can learn), CLASSES (their
names, for each task that gives a whole image one class) and load.
"""
