"""Readers for users' tables and image folders."""
