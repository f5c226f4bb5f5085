"""How far each transcript has been read, and the events that the server does not have yet."""

import fcntl
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from thespider.agent.usage.installation import Installation
from thespider.agent.usage.transcripts import read_transcript
from thespider.client.home import private_folder

_TABLES = """
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, project TEXT, repository TEXT, latest TEXT DEFAULT '', refs TEXT DEFAULT '[]',
    ending INTEGER DEFAULT 0, seen REAL);
CREATE TABLE IF NOT EXISTS transcripts (path TEXT PRIMARY KEY, session TEXT, offset INTEGER DEFAULT 0);
-- A sent event keeps only its id, by which a fork's copy of it is known.
CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY, session TEXT, unsent TEXT);
CREATE INDEX IF NOT EXISTS waiting ON events (session) WHERE unsent IS NOT NULL;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
"""
_WATCHED_DAYS, _REMEMBERED_DAYS = 7, 90

IsRecorded = Callable[[str, str | None], bool]  # for work in that folder, by a session of that project


class Spool:
    def __init__(self, installation: Installation, db: sqlite3.Connection) -> None:
        self._program, self._db = installation.program, db

    def watch(self, session: str, paths: list[Path], project: str | None, repository: str | None, ended: bool) -> None:
        with self._db as db:
            db.execute(
                """INSERT INTO sessions (id, project, repository, ending, seen) VALUES (?, ?, ?, ?, julianday())
                   ON CONFLICT (id) DO UPDATE SET project = coalesce(project, excluded.project), seen = excluded.seen,
                       repository = CASE WHEN project != excluded.project THEN repository ELSE excluded.repository END,
                       ending = max(ending, excluded.ending)""",
                (session, project, repository, ended),
            )
            rows = [(str(path), session) for path in paths]
            db.executemany("INSERT OR IGNORE INTO transcripts (path, session) VALUES (?, ?)", rows)

    def read_on(self, is_recorded: IsRecorded) -> None:
        """All recent sessions, since an interrupted turn calls no hook."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            query = "SELECT path, offset, s.* FROM transcripts t JOIN sessions s ON s.id = session"
            for row in db.execute(f"{query} WHERE seen > julianday() - ? ORDER BY t.rowid", [_WATCHED_DAYS]).fetchall():
                path = Path(row["path"])
                if path.is_file() and (size := path.stat().st_size) != row["offset"]:
                    self._read(path, row["offset"] if row["offset"] < size else 0, row, is_recorded)
            self._forget_old()

    def _read(self, path: Path, offset: int, session: sqlite3.Row, is_recorded: IsRecorded) -> None:
        reading = read_transcript(self._program, path, offset, ended=bool(session["ending"]))
        for event_id, folder in reading.folders.items():
            if not is_recorded(folder, session["project"]):
                reading.events.pop(event_id, None)
        for event in reading.events.values():
            event.attributes |= {"vcs.repository.url.full": session["repository"]} if session["repository"] else {}
        rows = [(one.source_id, session["id"], msgspec.json.encode(one)) for one in reading.events.values()]
        self._db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", rows)
        self._db.execute("UPDATE transcripts SET offset = ? WHERE path = ?", (reading.offset, str(path)))
        [known] = self._db.execute("SELECT refs FROM sessions WHERE id = ?", [session["id"]]).fetchone()
        refs = json.dumps(sorted({*json.loads(known), *reading.refs})[:20])
        query = "UPDATE sessions SET latest = max(latest, ?), refs = ? WHERE id = ?"
        self._db.execute(query, (reading.latest, refs, session["id"]))

    def _forget_old(self) -> None:
        forgotten = self._db.execute(
            """DELETE FROM sessions WHERE seen < julianday() - ?
               AND id NOT IN (SELECT session FROM events WHERE unsent IS NOT NULL)""",
            [_REMEMBERED_DAYS],
        )
        for table in ("transcripts", "events") if forgotten.rowcount else ():
            self._db.execute(f"DELETE FROM {table} WHERE session NOT IN (SELECT id FROM sessions)")

    def forget(self, session: str) -> None:
        with self._db as db:
            db.execute("DELETE FROM sessions WHERE id = ?", [session])
            db.execute("DELETE FROM transcripts WHERE session = ?", [session])
            db.execute("DELETE FROM events WHERE session = ? AND unsent IS NOT NULL", [session])

    def due(self) -> list[sqlite3.Row]:
        """The sessions of which the server has not heard everything."""
        waiting = "SELECT session FROM events WHERE unsent IS NOT NULL"
        return self._db.execute(f"SELECT * FROM sessions WHERE ending OR id IN ({waiting}) ORDER BY rowid").fetchall()

    def unsent(self, session: str, limit: int) -> list[dict[str, Any]]:
        query = "SELECT unsent FROM events WHERE session = ? AND unsent IS NOT NULL LIMIT ?"
        return [json.loads(row[0]) for row in self._db.execute(query, (session, limit))]

    def mark_sent(self, events: list[dict[str, Any]]) -> None:
        with self._db as db:
            db.executemany("UPDATE events SET unsent = NULL WHERE id = ?", [[event["sourceId"]] for event in events])

    def mark_ended(self, session: str) -> None:
        with self._db as db:
            db.execute("UPDATE sessions SET ending = 0 WHERE id = ?", [session])

    def note(self, name: str, value: str | None) -> None:
        with self._db as db:
            db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))

    def state(self) -> dict[str, Any]:
        total, waiting = self._db.execute("SELECT count(*), count(unsent) FROM events").fetchone()
        facts = dict(self._db.execute("SELECT * FROM facts").fetchall())
        return {"sent": total - waiting, "waiting": waiting, "last_sent_at": None, "problem": None} | facts


def _path(installation: Installation) -> Path:
    """What was meant for one server never goes to another."""
    server = hashlib.sha256(installation.server.encode()).hexdigest()[:12]
    return private_folder("hook") / f"{installation.program}-{server}.sqlite"


@contextmanager
def open_spool(installation: Installation) -> Iterator[Spool]:
    with closing(sqlite3.connect(_path(installation), timeout=60)) as db:
        db.row_factory = sqlite3.Row
        db.executescript(_TABLES)
        yield Spool(installation, db)


@contextmanager
def turn_to_send(installation: Installation) -> Iterator[None]:
    with _path(installation).with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
