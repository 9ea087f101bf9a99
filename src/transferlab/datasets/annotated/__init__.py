"""Images with labels for several tasks. Each has FILES, TASKS and load."""
