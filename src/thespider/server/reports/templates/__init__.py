"""Report templates: the stored ones and the defaults."""
