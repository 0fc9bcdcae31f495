"""Quinlan's C5.0: trees, rule sets, boosting and winnowing."""
