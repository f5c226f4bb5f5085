"""Reading and writing files of work entries."""
