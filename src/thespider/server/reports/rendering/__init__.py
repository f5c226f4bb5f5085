"""Rendering a report's template, in a separate process with limits."""
