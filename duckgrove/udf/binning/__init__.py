"""Putting numbers into bins."""
