"""The sources, the build and the sample data."""
