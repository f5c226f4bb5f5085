"""Importing a file of work entries."""
