"""Tables whose rows belong to different tasks. Each has FILES, TASK and load."""
