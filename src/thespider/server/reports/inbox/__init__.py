"""Sending reports to other users, and each user's inbox."""
