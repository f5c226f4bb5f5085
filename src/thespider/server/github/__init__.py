"""Logging work on GitHub's issues, and the GitHub App."""
