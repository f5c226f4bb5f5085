"""Reports from templates, and sharing, sending and discussing them."""
