"""Which reports are one finding, and how likely that finding is to be real. Pure."""
