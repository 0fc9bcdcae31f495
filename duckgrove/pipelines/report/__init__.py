"""The report: one HTML file that says what to do, and how far to trust it."""
