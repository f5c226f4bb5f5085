"""Signing in: passwords, providers, sessions and tokens."""
