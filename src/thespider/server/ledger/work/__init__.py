"""Work entries: the time that people log."""
