"""Projects: creating them, and their members and settings."""
