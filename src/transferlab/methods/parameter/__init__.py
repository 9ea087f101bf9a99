"""Methods that hand on a model of the source, not its rows."""
