"""Making a frozen copy of a commit or a work tree, and deciding which of its files are reviewed."""
