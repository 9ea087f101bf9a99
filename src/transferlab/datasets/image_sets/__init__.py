"""Sets of small images in many classes. Each has FILES and load; SIDE is its images' own size."""
