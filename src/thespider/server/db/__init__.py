"""PostgreSQL: connections, migrations and the private cluster."""
