"""Copying stored data to a lasting place, and restoring it."""
