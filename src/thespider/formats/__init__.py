"""File formats that we read and write. Pure."""
