"""Training, scoring and explaining models that are kept as rows."""
