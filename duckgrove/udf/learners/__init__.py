"""Models that a library fits, and that are stored as plain arrays and scored without it."""
