"""Fetching the names of the workspaces, projects, people and agents that a report covers."""

from typing_extensions import TypedDict

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_one

_NAMES = """
SELECT ARRAY(SELECT json_build_object('id', id, 'slug', slug, 'name', name)
             FROM workspaces WHERE id = ANY ($1) ORDER BY created_at) AS workspaces,
       ARRAY(SELECT json_build_object('id', uid, 'slug', slug, 'name', name, 'workspace_id', workspace_id)
             FROM projects WHERE workspace_id = ANY ($1) AND uid = ANY ($2) ORDER BY id) AS projects,
       ARRAY(SELECT json_build_object('id', id, 'name', name)
             FROM users WHERE id = ANY ($3) ORDER BY number) AS users,
       ARRAY(SELECT json_build_object('id', id, 'name', name, 'type', type)
             FROM agents WHERE id = ANY ($4) ORDER BY created_at) AS agents
"""


class Named(TypedDict):
    """What all four kinds have. The query gives some of them more, for templates."""

    id: str
    name: str


class Names(TypedDict):
    """Four of a template's variables."""

    workspaces: list[Named]
    projects: list[Named]
    users: list[Named]
    agents: list[Named]


async def fetch_names(
    db: Db, workspace_ids: list[str], project_uids: list[str], user_ids: list[str], agent_ids: list[str]
) -> Names:
    return await fetch_one(db, Names, _NAMES, workspace_ids, project_uids, user_ids, agent_ids)
