"""Reading other tools' results, and our own export."""
