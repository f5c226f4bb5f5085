"""Workspaces, members and projects."""
