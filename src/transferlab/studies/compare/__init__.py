"""The studies that `compare` writes: their settings, and jobs that call `comparison`."""
