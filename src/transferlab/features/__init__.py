"""Turning text, tables and images into numbers."""
