"""Methods that choose how much each training row counts."""
