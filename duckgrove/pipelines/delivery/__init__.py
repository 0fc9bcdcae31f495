"""Copies of the warehouse for other tools: files, and tables in PostgreSQL."""
