"""The people whose work a report can cover."""

from thespider.schemas.workspaces import Author
from thespider.server.caller import Caller
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.ledger.access import filter_visible


async def fetch_authors(db: Db, caller: Caller, workspace_ids: list[str]) -> list[Author]:
    """Return the workspaces' members, and the former members of whom the caller sees some work."""
    where = filter_visible(caller, workspace_ids)
    members = f"SELECT user_id FROM members WHERE workspace_id = ANY ({where.bind(workspace_ids)})"
    # With LIMIT, each is one look into an index. EXISTS may be planned as a pass over all entries.
    query = f"""
        SELECT id AS "userId", name, email, id IN ({members}) AS "isMember" FROM users u
        WHERE id IN ({members})
           OR (SELECT true FROM work_entries e WHERE e.user_id = u.id AND {where} LIMIT 1)
           OR (SELECT true FROM agent_entries e WHERE e.user_id = u.id AND {where} LIMIT 1)
        ORDER BY number"""
    return await fetch_all(db, Author, query, *where.arguments)
