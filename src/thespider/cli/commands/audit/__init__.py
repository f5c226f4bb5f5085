"""The commands that set up, run and follow audits."""
