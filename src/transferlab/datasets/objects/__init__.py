"""Images in classes, for `pseudo-tasks` studies. An image may have no class.

Each file has FILES, TASK (its name in the results) and `load`, which gives a `Dataset`.
"""
