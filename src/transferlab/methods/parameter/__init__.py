"""Parameter-based transfer: methods that hand on a model of the source, not its rows."""
