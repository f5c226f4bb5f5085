"""Users: their profiles, and inviting and managing them."""
