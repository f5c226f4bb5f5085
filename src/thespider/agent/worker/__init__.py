"""Claiming slices, reviewing them and sending the results."""
