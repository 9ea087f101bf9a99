"""A file for each learner. A learner fits weighted rows; how domains are mixed is not its job."""
