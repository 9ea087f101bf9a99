"""A `domains` study's part of the report."""
