"""How each family of frameworks declares routes."""
