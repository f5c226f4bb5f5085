"""Reading and writing one session's entry and events, under a lock."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from thespider.schemas.agents import AgentEntry
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_column, fetch_one, fetch_optional, fetch_value
from thespider.server.errors import unauthorized
from thespider.server.ledger.agent_entries.queries import AGENT_ENTRY, localize_entry_date
from thespider.server.ledger.agent_entries.rollup import Context, Event
from thespider.server.ledger.agent_entries.schemas import Session
from thespider.server.live.events import notify_workspace


class StoredEntry(msgspec.Struct):
    """The columns of `agent_entries` that ingest reads or writes."""

    id: str
    agent_id: str
    user_id: str
    session_id: str
    workspace_id: str
    project_uid: str | None
    description: str | None
    context: Context | None
    started_at: datetime
    ended_at: datetime | None
    active_at: datetime
    duration_minutes: int
    active_minutes: int | None
    event_count: int | None
    model: str | None
    total_tokens: int | None
    input_tokens: int | None
    output_tokens: int | None
    cache_creation_tokens: int | None
    cache_read_tokens: int | None
    cost_usd: float | None
    priced_usd: float | None
    has_unpriced_events: bool


_LOCK_AGENT = "SELECT id FROM agents WHERE token_id = $1 FOR NO KEY UPDATE"
_LOCK_ENTRY = f"""
SELECT {", ".join(StoredEntry.__struct_fields__)} FROM agent_entries
WHERE agent_id = $1 AND session_id = $2 FOR NO KEY UPDATE
"""
_EVENT_COLUMNS = ", ".join(Event.__struct_fields__)
# One array for each of Event's fields, in their order.
_INSERT_EVENTS = f"""
INSERT INTO agent_events (agent_id, user_id, entry_id, {_EVENT_COLUMNS})
SELECT $1, $2, $3, * FROM unnest($4::timestamptz[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[],
                                 $10::text[], $11::float8[], $12::float8[], $13::text[], $14::text[])
ON CONFLICT DO NOTHING RETURNING source_id
"""


class LockedSession:
    """A session that no other request can touch until this transaction ends. `stored` is its entry, if it has one."""

    def __init__(self, db: Db, user_id: str, agent_id: str, session: Session, stored: StoredEntry | None) -> None:
        self.stored = stored
        self._db = db
        self._user_id = user_id
        self._agent_id = agent_id
        self._session = session
        self._entry_id = stored.id if stored else str(uuid.uuid4())

    async def list_events(self) -> list[Event]:
        if self.stored is None:
            return []
        query = f"SELECT {_EVENT_COLUMNS} FROM agent_events WHERE entry_id = $1"
        # Every request reads all of a session's events, often thousands. By position is several times as fast as by
        # name, and safe here, since the columns are made from Event's own fields.
        return [Event(*record) for record in await self._db.fetch(query, self._entry_id)]

    async def list_event_times(self) -> list[datetime]:
        query = "SELECT array_agg(at) FROM agent_events WHERE entry_id = $1"
        return await fetch_value(self._db, list[datetime], query, self._entry_id)

    async def add_events(self, events: list[Event]) -> list[Event]:
        """Store and return those of the events that no other session of the agent has."""
        arrays = zip(*map(msgspec.structs.astuple, events), strict=True)
        source_ids = await fetch_column(
            self._db, str, _INSERT_EVENTS, self._agent_id, self._user_id, self._entry_id, *arrays
        )
        added = set(source_ids)
        return [event for event in events if event.source_id in added]

    async def get_entry(self) -> AgentEntry:
        return await self._fetch_entry(f"SELECT {AGENT_ENTRY} FROM agent_entries e WHERE id = $1", self._entry_id)

    async def save(self, columns: Mapping[str, object]) -> AgentEntry:
        """Write those columns of the entry, creating it if need be. If none would change, nothing is written."""
        values = {
            "id": self._entry_id,  # first, so that it is $1
            "agent_id": self._agent_id,
            "user_id": self._user_id,
            "session_id": self._session.session_id,
            "workspace_id": self._session.workspace_id,
            **columns,
        }
        if self.stored and all(getattr(self.stored, name) == value for name, value in values.items()):
            return await self.get_entry()

        names = ", ".join(values)
        placeholders = ", ".join(f"${number}" for number in range(1, len(values) + 1))
        workspace_ids = {self._session.workspace_id}
        if self.stored:
            write = f"UPDATE agent_entries e SET ({names}, updated_at) = ({placeholders}, now()) WHERE id = $1"
            workspace_ids.add(self.stored.workspace_id)  # the session may have moved
        else:
            write = f"INSERT INTO agent_entries AS e ({names}) VALUES ({placeholders})"
        entry = await self._fetch_entry(f"{write} RETURNING {AGENT_ENTRY}", *values.values())
        for workspace_id in workspace_ids:
            await notify_workspace(self._db, workspace_id, "agent-entry")
        return entry

    async def _fetch_entry(self, query: str, *arguments: object) -> AgentEntry:
        entry = await fetch_one(self._db, AgentEntry, query, *arguments)
        localize_entry_date(entry, UTC)
        return entry


async def lock_session(db: Db, caller: Caller, session: Session) -> LockedSession:
    # The whole agent is locked: its requests overlap, and its sessions can share events.
    agent_id = await fetch_value(db, str | None, _LOCK_AGENT, caller.token_id)
    if agent_id is None:
        raise unauthorized("The token belongs to no agent")
    stored = await fetch_optional(db, StoredEntry, _LOCK_ENTRY, agent_id, session.session_id)
    return LockedSession(db, caller.user_id, agent_id, session, stored)
