"""What `compare` does with examples: cross-validate, blend, judge and refit. It reads no file."""
