"""The linear learner's solver, which refits quickly, and its models."""
