"""Telling other systems of finished campaigns and new severe findings."""
