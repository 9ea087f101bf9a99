"""What `compare` does with `--unlabelled` rows, also where no target row has a label."""
