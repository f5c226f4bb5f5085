"""Fetching the data that a report covers."""
