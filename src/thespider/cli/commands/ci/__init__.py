"""The commands for pull requests: `gate` and `ci`."""
