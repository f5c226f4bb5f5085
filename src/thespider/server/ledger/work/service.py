"""Logging, changing and deleting work entries."""

from thespider.schemas.agents import AgentEntry
from thespider.schemas.entries import Entry, Source
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.errors import bad_request, forbidden
from thespider.server.ledger.access import require_projects
from thespider.server.ledger.agent_entries.queries import fetch_agent_entries
from thespider.server.ledger.days import get_zone, today
from thespider.server.ledger.work import queries
from thespider.server.ledger.work.duplicates import refuse_repeat
from thespider.server.ledger.work.schemas import EntryChange, NewEntry
from thespider.server.live.events import notify_workspace

MAX_LINKS = 50


async def get_own_entry(db: Db, caller: Caller, entry_id: str) -> Entry:
    """Return the entry, or raise if the caller may not change it."""
    entry = await queries.get_entry(db, caller, entry_id)
    caller.require_role(entry["workspaceId"], "member", live=True)
    if entry["userId"] != caller.user_id:
        raise forbidden("Only the author can modify a work entry")
    return entry


async def list_linked_sessions(db: Db, caller: Caller, entry: Entry) -> list[AgentEntry]:
    """Return the agent entries that are linked to the entry, the earliest activity first."""
    where = queries.filter_linked_agent_entries(caller, entry)
    latest_first = await fetch_agent_entries(db, where, get_zone(caller), MAX_LINKS)
    return latest_first[::-1]


async def log_work(
    db: Db, caller: Caller, new: NewEntry, source: Source, *, finding_id: int | None = None, allow_double: bool = True
) -> Entry:
    """Create an entry of the caller's, after every check of access."""
    caller.require_role(new.workspace_id, "member", live=True)
    await require_projects(db, caller, new.workspace_id, {new.project_id})
    linked_ids = await _resolve_links(db, caller, new)
    day = new.entry_date or today(get_zone(caller))
    if not allow_double:
        await refuse_repeat(db, caller.user_id, new, day, linked_ids)
    entry = await queries.insert_entry(db, caller.user_id, new, day, source, finding_id)
    if linked_ids:
        await queries.link_agent_entries(db, entry["id"], linked_ids)
    await notify_workspace(db, new.workspace_id, "work-entry")
    return entry


async def _resolve_links(db: Db, caller: Caller, new: NewEntry) -> list[str]:
    """Return the ids of the agent entries to link. Those that are named must be the caller's."""
    if not new.agent_entry_ids and not new.session_id:
        return []
    own_ids = await queries.find_agent_entries_to_link(db, caller.user_id, new, MAX_LINKS)
    foreign_ids = set(new.agent_entry_ids).difference(own_ids)
    if foreign_ids:
        raise bad_request(f"agentEntryIds: {min(foreign_ids)[:100]!r} is not an agent entry of yours in this workspace")
    return own_ids


async def change_entry(db: Db, caller: Caller, entry: Entry, change: EntryChange) -> Entry:
    """Apply the change. An entry that moves to another project loses its finding."""
    columns = {name: getattr(change, name) for name in sorted(change.model_fields_set)}
    project_uid = columns.pop("project_id", entry["projectId"])
    if project_uid != entry["projectId"]:
        if project_uid is None:
            raise bad_request("projectId: an entry's project can be changed but not removed")
        await require_projects(db, caller, entry["workspaceId"], {project_uid})
        columns["project_uid"] = project_uid
        columns["finding_id"] = None
    changed = await queries.update_entry(db, entry["id"], columns)
    await notify_workspace(db, entry["workspaceId"], "work-entry")
    return changed


async def delete_entry(db: Db, entry: Entry) -> None:
    await queries.delete_entry(db, entry["id"])
    await notify_workspace(db, entry["workspaceId"], "work-entry")
