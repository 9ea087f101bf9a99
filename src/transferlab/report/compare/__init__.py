"""What `compare` says and shows: on the terminal, in Python and in its report."""
