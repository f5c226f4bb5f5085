"""The log of security-relevant actions."""
