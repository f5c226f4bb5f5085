"""The daemon: a worker for many repositories, of which it needs no checkout."""
