"""Projects: creating them, their members and settings, and who may reach them."""
