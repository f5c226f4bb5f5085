"""Asking a model or a scanner about findings that exist: verify and retest."""
