"""Sets of small grey images in many classes. Each has FILES and load."""
