"""The instance's own settings, and the mail that it sends."""
