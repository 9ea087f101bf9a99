"""One model that learns several tasks at once."""
