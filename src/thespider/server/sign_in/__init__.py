"""Signing up and in: the first account, passwords, providers and the local account."""
