"""Logging the time that a finding took."""
