"""Registering coding agents, and their tokens."""
