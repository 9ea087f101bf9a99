"""Feature-based transfer: methods that change the features so that domains can share a model."""
