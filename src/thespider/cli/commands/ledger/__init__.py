"""The commands for work entries, reports and agents' usage."""
