"""Studies of several regression tasks that share their columns, and so a linear model."""
