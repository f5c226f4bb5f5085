"""Turning reviewers' reports into findings."""
