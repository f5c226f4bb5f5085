"""Applying a PATCH body to a row."""

from collections.abc import Mapping

from thespider.server.db.pool import Db


async def update_row(db: Db, table: str, key: str, value: object, changes: Mapping[str, object]) -> None:
    """The names of the table and its columns become SQL, so they must come from code, such as a Body's fields."""
    if changes:
        assignments = ", ".join(f"{column} = ${number}" for number, column in enumerate(changes, 2))
        await db.execute(f"UPDATE {table} SET {assignments} WHERE {key} = $1", value, *changes.values())
