"""The server: one folder a subject."""
