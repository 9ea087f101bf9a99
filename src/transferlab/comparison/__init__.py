"""The steps of `compare`. `steps.py` joins them into one graph."""
