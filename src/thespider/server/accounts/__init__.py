"""Users, their credentials, and the instance's settings."""
