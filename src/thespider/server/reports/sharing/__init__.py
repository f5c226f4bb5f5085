"""Public links to reports."""
