"""Methods that change the features so that the domains can share a model."""
