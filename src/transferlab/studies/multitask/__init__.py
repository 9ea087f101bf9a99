"""Studies in which one network learns several tasks from the same images."""
