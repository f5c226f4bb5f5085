"""Results that depend only on a file's content, kept between runs on this machine."""

import hashlib
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from thespider.client.home import cache_folder

T = TypeVar("T")

_KEEP_DAYS = 30
_SCHEMA = "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL, day INTEGER NOT NULL)"
_READ = "SELECT key, value FROM results WHERE key IN (SELECT value FROM json_each(?))"
# A cache that cannot be read or written costs only time.
_UNUSABLE = (OSError, sqlite3.Error, msgspec.DecodeError)


def digest_files(files: Iterable[Path]) -> str:
    """Hash the code and rules that make a result, so that any change to them ends its reuse."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]


class BlobCache(Generic[T]):
    """A key must name everything that its result depends on. Results are kept for a month."""

    def __init__(self, name: str, result_type: type[T]) -> None:
        self._file = cache_folder() / "results" / f"{name}.sqlite"
        self._decoder = msgspec.msgpack.Decoder(result_type)

    def read(self, keys: Collection[str]) -> dict[str, T]:
        """Return the results of those keys that have one."""
        with suppress(*_UNUSABLE), self._connect() as database:
            rows = database.execute(_READ, [msgspec.json.encode(list(keys)).decode()])
            return {key: self._decoder.decode(value) for key, value in rows}
        return {}

    def write(self, results: Mapping[str, T]) -> None:
        if not results:
            return
        today = int(time.time() // 86_400)
        rows = [(key, msgspec.msgpack.encode(result), today) for key, result in results.items()]
        with suppress(*_UNUSABLE), self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
            database.execute("DELETE FROM results WHERE day < ?", [today - _KEEP_DAYS])

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file)) as database, database:
            database.execute(_SCHEMA)
            database.execute("CREATE INDEX IF NOT EXISTS results_by_day ON results (day)")
            yield database
