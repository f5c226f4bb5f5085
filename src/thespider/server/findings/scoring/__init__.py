"""Keeping each finding's likelihood in step with verdicts and triage."""
