"""Frozen pretrained models, which `features.pretrained` puts to use."""
