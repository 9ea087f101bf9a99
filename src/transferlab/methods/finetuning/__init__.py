"""A network on features, with or without a trainable backbone beneath it."""
