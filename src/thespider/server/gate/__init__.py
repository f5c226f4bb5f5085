"""Whether a campaign brings a new finding."""
