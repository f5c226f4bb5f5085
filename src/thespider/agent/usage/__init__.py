"""Capturing what Claude Code and Codex use in the user's own sessions, for the ledger."""
