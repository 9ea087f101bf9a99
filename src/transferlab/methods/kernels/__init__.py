"""The parts of the `kernel` learner."""
