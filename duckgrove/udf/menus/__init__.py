"""Optimisers for food: the portions of one meal, a kitchen's dishes, and a week of meals."""
