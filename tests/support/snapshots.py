"""Undoing what a request did to accounts and workspaces, for tests that call every route."""

from contextlib import contextmanager

import psycopg

_TABLES = ("instance", "users", "tokens", "workspaces", "members", "projects", "project_members")


@contextmanager
def snapshot_of_accounts(server):
    """Gives a function that puts those tables' present rows back."""
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        script = ""
        for table in _TABLES:
            connection.execute(f"CREATE TEMP TABLE saved_{table} AS TABLE {table}")
            [(key, columns)] = connection.execute(
                """SELECT (SELECT conname FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p'),
                          array_agg(format('%%1$I = excluded.%%1$I', attname))
                   FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
                   GROUP BY attrelid""",
                [table],
            )
            script += f"""INSERT INTO {table} (TABLE saved_{table} EXCEPT TABLE {table})
                          ON CONFLICT ON CONSTRAINT {key} DO UPDATE SET {", ".join(columns)};"""
        yield lambda: connection.execute(f"{script} DELETE FROM throttles")
