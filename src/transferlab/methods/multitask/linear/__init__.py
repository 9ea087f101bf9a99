"""Linear models for tasks that each have rows of their own."""
