"""Findings as the database holds them: the row, and reading and writing rows in bulk."""
