"""How far each transcript has been read, and the events that the server does not have yet."""

import fcntl
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Self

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
_WATCHED_TRANSCRIPTS = """
SELECT t.path, t.offset, s.id, s.project, s.repository, s.latest, s.refs, s.ending
FROM transcripts t JOIN sessions s ON s.id = t.session
WHERE s.seen > julianday() - ? ORDER BY t.rowid
"""
_PENDING_SESSIONS = """
SELECT id, project, repository, latest, refs, ending FROM sessions
WHERE ending OR id IN (SELECT session FROM events WHERE unsent IS NOT NULL) ORDER BY rowid
"""
_WATCHED_DAYS = 7
_REMEMBERED_DAYS = 90
_MAX_REFS = 20

IsRecorded = Callable[[str, str | None], bool]  # for work in that folder, by a session of that project


class Session(msgspec.Struct, frozen=True):
    id: str
    project: str | None  # its selector
    repository: str | None
    latest: str  # the timestamp of its last row
    refs: list[str]  # its pull requests
    ending: bool  # it has ended, and the server has not been told

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        refs = json.loads(row["refs"])
        return cls(row["id"], row["project"], row["repository"], row["latest"], refs, bool(row["ending"]))


class SpoolState(msgspec.Struct, frozen=True):
    sent: int
    waiting: int
    last_sent_at: str | None
    problem: str | None  # of the last delivery
    fault: str | None  # of the last capture


class Spool:
    def __init__(self, installation: Installation, db: sqlite3.Connection) -> None:
        self._program = installation.program
        self._db = db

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

    def read_new_events(self, is_recorded: IsRecorded) -> None:
        """Read on in the transcripts of all recent sessions, since an interrupted turn calls no hook."""
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            for row in db.execute(_WATCHED_TRANSCRIPTS, [_WATCHED_DAYS]).fetchall():
                path = Path(row["path"])
                if not path.is_file():
                    continue
                size = path.stat().st_size
                if size != row["offset"]:
                    offset = row["offset"] if row["offset"] < size else 0  # a shorter file was rewritten
                    self._read(path, offset, Session.from_row(row), is_recorded)
            self._delete_old_sessions()

    def _read(self, path: Path, offset: int, session: Session, is_recorded: IsRecorded) -> None:
        update = read_transcript(self._program, path, offset, ended=session.ending)
        for event_id, folder in update.folders.items():
            if not is_recorded(folder, session.project):
                update.events.pop(event_id, None)
        if session.repository:
            for event in update.events.values():
                event.attributes["vcs.repository.url.full"] = session.repository
        rows = [(event.source_id, session.id, msgspec.json.encode(event)) for event in update.events.values()]
        self._db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", rows)
        self._db.execute("UPDATE transcripts SET offset = ? WHERE path = ?", (update.offset, str(path)))
        # Another transcript of the session may have added some since its row was read.
        [stored_refs] = self._db.execute("SELECT refs FROM sessions WHERE id = ?", [session.id]).fetchone()
        refs = json.dumps(sorted({*json.loads(stored_refs), *update.refs})[:_MAX_REFS])
        query = "UPDATE sessions SET latest = max(latest, ?), refs = ? WHERE id = ?"
        self._db.execute(query, (update.latest, refs, session.id))

    def _delete_old_sessions(self) -> None:
        forgotten = self._db.execute(
            """DELETE FROM sessions WHERE seen < julianday() - ?
               AND id NOT IN (SELECT session FROM events WHERE unsent IS NOT NULL)""",
            [_REMEMBERED_DAYS],
        )
        if forgotten.rowcount:
            self._db.execute("DELETE FROM transcripts WHERE session NOT IN (SELECT id FROM sessions)")
            self._db.execute("DELETE FROM events WHERE session NOT IN (SELECT id FROM sessions)")

    def forget(self, session: str) -> None:
        with self._db as db:
            db.execute("DELETE FROM sessions WHERE id = ?", [session])
            db.execute("DELETE FROM transcripts WHERE session = ?", [session])
            db.execute("DELETE FROM events WHERE session = ? AND unsent IS NOT NULL", [session])

    def list_pending_sessions(self) -> list[Session]:
        """List the sessions of which the server has not heard everything."""
        return [Session.from_row(row) for row in self._db.execute(_PENDING_SESSIONS)]

    def list_unsent_events(self, session: str, limit: int) -> list[dict[str, Any]]:
        query = "SELECT unsent FROM events WHERE session = ? AND unsent IS NOT NULL LIMIT ?"
        return [json.loads(row[0]) for row in self._db.execute(query, (session, limit))]

    def mark_sent(self, events: list[dict[str, Any]]) -> None:
        with self._db as db:
            db.executemany("UPDATE events SET unsent = NULL WHERE id = ?", [[event["sourceId"]] for event in events])

    def mark_ended(self, session: str) -> None:
        with self._db as db:
            db.execute("UPDATE sessions SET ending = 0 WHERE id = ?", [session])

    def set_fact(self, name: Literal["last_sent_at", "problem", "fault"], value: str | None) -> None:
        with self._db as db:
            db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))

    def state(self) -> SpoolState:
        total, waiting = self._db.execute("SELECT count(*), count(unsent) FROM events").fetchone()
        facts = dict(self._db.execute("SELECT name, value FROM facts").fetchall())
        return SpoolState(total - waiting, waiting, facts.get("last_sent_at"), facts.get("problem"), facts.get("fault"))


def _spool_path(installation: Installation) -> Path:
    """Return a path for each server, so that what was meant for one never goes to another."""
    server = hashlib.sha256(installation.server.encode()).hexdigest()[:12]
    return private_folder("hook") / f"{installation.program}-{server}.sqlite"


@contextmanager
def open_spool(installation: Installation) -> Iterator[Spool]:
    with closing(sqlite3.connect(_spool_path(installation), timeout=60)) as db:
        db.row_factory = sqlite3.Row
        db.executescript(_TABLES)
        yield Spool(installation, db)


@contextmanager
def delivery_lock(installation: Installation) -> Iterator[None]:
    with _spool_path(installation).with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
