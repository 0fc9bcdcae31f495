"""Recommenders for any table of people and items."""
