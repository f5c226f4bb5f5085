"""The commands that import, read, triage and export findings."""
