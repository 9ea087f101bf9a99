"""A file for each learner. A learner fits weighted rows, and knows nothing of their domains."""
