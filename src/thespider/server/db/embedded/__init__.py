"""The private PostgreSQL that a server starts when it is given no database."""
