"""Instance-based transfer: methods that choose how much each training row counts."""
