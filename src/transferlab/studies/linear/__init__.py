"""Studies of many small regression tasks that share their columns."""
