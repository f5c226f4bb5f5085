"""Searching work entries and reports."""
