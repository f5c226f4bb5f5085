"""A small ticket service."""
