"""Comments and reactions on reports."""
