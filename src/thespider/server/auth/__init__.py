"""Credentials: passwords, sessions, tokens, and identities with providers."""
