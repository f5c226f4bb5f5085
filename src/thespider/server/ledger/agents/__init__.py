"""Coding agents and the sessions that they report."""
