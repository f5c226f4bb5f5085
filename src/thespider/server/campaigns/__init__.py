"""Campaigns, their slices, and the workers' claims on them."""
