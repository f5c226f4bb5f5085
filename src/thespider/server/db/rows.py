"""Running a query and giving its rows a type.

A row's type is a `msgspec.Struct`, or a reply's `TypedDict`. Columns fill its fields by name, never by position.
"""

from typing import TypeVar, cast

from typing_extensions import TypeForm

from thespider.server.db.pool import Db

T = TypeVar("T")


async def fetch_all(db: Db, row_type: type[T], query: str, *arguments: object) -> list[T]:
    """Return every row."""
    records = await db.fetch(query, *arguments)
    if issubclass(row_type, dict):  # calling a TypedDict takes twice as long
        return cast(list[T], [dict(record.items()) for record in records])
    return [row_type(**record) for record in records]


async def fetch_optional(db: Db, row_type: type[T], query: str, *arguments: object) -> T | None:
    """Return the first row, or None if there is none."""
    record = await db.fetchrow(query, *arguments)
    return None if record is None else row_type(**record)


async def fetch_one(db: Db, row_type: type[T], query: str, *arguments: object) -> T:
    """Return the row of a query that always has one, such as an aggregate or `INSERT … RETURNING`."""
    row = await fetch_optional(db, row_type, query, *arguments)
    if row is None:
        raise LookupError(f"the query gave no {row_type.__name__}")
    return row


async def fetch_value(db: Db, value_type: TypeForm[T], query: str, *arguments: object) -> T:
    """Return the first column of the first row. Pass `X | None` as the type if it may be NULL or have no row."""
    return cast(T, await db.fetchval(query, *arguments))


async def fetch_column(db: Db, value_type: TypeForm[T], query: str, *arguments: object) -> list[T]:
    """Return the first column of every row."""
    records = await db.fetch(query, *arguments)
    return [record[0] for record in records]
