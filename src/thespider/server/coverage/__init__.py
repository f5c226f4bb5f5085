"""Which files of the default branch have been reviewed, and by whom."""
