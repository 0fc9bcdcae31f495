"""Decision trees: one format, the ways to grow it and the ways to read it."""
