"""The projects and authors that an imported file names."""

import functools
import unicodedata
from collections import Counter
from typing import TypeVar, cast

from thespider.client.api import Endpoints
from thespider.client.endpoints.entries import BatchItem
from thespider.client.errors import Failure
from thespider.client.ledger import find_by_slug
from thespider.client.transport import JsonObject
from thespider.schemas.workspaces import LedgerProject, Member, OwnWorkspace

Named = TypeVar("Named", LedgerProject, Member)

_NOT_CONTENT = ("project", "user", "person", "id", "workspaceId", "revision")


class Team:
    """A workspace's projects and members, fetched once, to check each entry as the server will."""

    def __init__(self, api: Endpoints, workspace: OwnWorkspace) -> None:
        self._api = api
        self._workspace_id = workspace["id"]
        self._me = api.auth.me()["user"]
        self._projects = api.workspaces.projects(workspace["id"])
        self._projects_by_name = _index_by_unique_name(self._projects)
        for project in self._projects:
            self._projects_by_name[project["slug"]] = project
            self._projects_by_name[project["id"]] = project
        is_admin = self._me["isAdmin"] or workspace["role"] in ("admin", "owner")
        self._joined_project_ids = None if is_admin else api.workspaces.joined_project_ids(workspace["id"])
        members = api.workspaces.members(workspace["id"])
        self._addresses: dict[str, str] = {}  # by a member's address or id, in lower case
        for member in members:
            self._addresses[member["email"].lower()] = member["email"]
            self._addresses[member["userId"].lower()] = member["email"]
        self._members_by_name = _index_by_unique_name(members)
        self.user_ids = {member["email"]: member["userId"] for member in members}

    def to_batch_item(self, entry: JsonObject, project: str | None, user: str | None) -> BatchItem:
        """Return the entry as a batch takes it. `project` and `user` stand in where it names none."""
        content = {name: value for name, value in entry.items() if name not in _NOT_CONTENT}
        project = entry.get("project", project)
        author = entry.get("user", user) or self._me["email"]
        project_id = self._project_id(project) if project else None
        content |= {"projectId": project_id, "user": self._addresses.get(author.lower(), author)}
        return cast(BatchItem, content)  # the file's reader has checked the other fields

    def find_problem(self, item: BatchItem) -> str | None:
        """Say why the server would refuse to write the item, if it would."""
        project_id = item["projectId"]
        author = item["user"]
        if not project_id:
            return "it names no project; add one, or for new entries give a default with --project"
        if self._joined_project_ids is not None and project_id not in self._joined_project_ids:
            return f"you are not a member of the project {self._projects_by_name[project_id]['slug']}"
        if author not in self.user_ids:
            advice = "put a member's address under `email`, or for one person's export from a tracker, give --user"
            return f"{author!r} is not a member of the workspace; {advice}"
        if author != self._me["email"] and not self._me["isAdmin"]:
            return f"only an instance admin can import the work of someone else, here {author}"
        return None

    def identify_people(self, entries: list[JsonObject], user: str | None) -> None:
        """Give the rows of a time tracker their `user`: a tracker knows people by a name, or by another address."""
        tracked = [entry for entry in entries if "person" in entry]
        has_one_author = len({(entry["person"], entry.get("user")) for entry in tracked}) == 1
        if has_one_author and not user and len(self.user_ids) == 1:
            [user] = self.user_ids
        for entry in tracked:
            if entry.get("user", "").lower() in self._addresses:
                continue
            if has_one_author and user:
                entry["user"] = user
            elif member := self._members_by_name.get(_normalize(entry["person"])):
                entry["user"] = member["email"]
            else:
                entry.setdefault("user", entry["person"])

    def author_id(self, author: str) -> str:
        """Return the id of a member or former member, whom a file names by address or by id."""
        return self.user_ids.get(author) or self._ids_of_all_authors.get(author.lower(), author)

    @functools.cached_property
    def _ids_of_all_authors(self) -> dict[str, str]:
        try:
            authors = self._api.workspaces.authors(self._workspace_id)
        except Failure as failure:
            if failure.http_status != 404:
                raise
            return {}  # an older server, whose exports name a former member by id
        return {author["email"].lower(): author["userId"] for author in authors if author["email"]}

    def _project_id(self, name: str) -> str:
        try:
            project = self._projects_by_name.get(_normalize(name)) or find_by_slug(self._projects, name, "project")
        except Failure as failure:
            raise ValueError(failure.message) from failure
        return project["id"]


def _index_by_unique_name(records: list[Named]) -> dict[str, Named]:
    names = Counter(_normalize(record["name"]) for record in records)
    return {_normalize(record["name"]): record for record in records if names[_normalize(record["name"])] == 1}


def _normalize(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
