"""The projects and authors that an imported file names."""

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
    """What the server will check of each entry, asked for once."""

    def __init__(self, api: Endpoints, workspace: OwnWorkspace) -> None:
        self._me = api.auth.me()["user"]
        self._projects = api.workspaces.projects(workspace["id"])
        self._named = _by_unique_name(self._projects)
        self._named |= {project[key]: project for project in self._projects for key in ("slug", "id")}
        administers = self._me["isAdmin"] or workspace["role"] in ("admin", "owner")
        self._joined = None if administers else api.workspaces.joined_project_ids(workspace["id"])
        members = api.workspaces.members(workspace["id"])
        self._addresses = {member[key].lower(): member["email"] for member in members for key in ("email", "userId")}
        self._people = _by_unique_name(members)
        self.user_ids = {member["email"]: member["userId"] for member in members}

    def item(self, entry: JsonObject, project: str | None, user: str | None) -> BatchItem:
        """The entry as a batch takes it. `project` and `user` stand in where it names none."""
        content = {name: value for name, value in entry.items() if name not in _NOT_CONTENT}
        project, author = entry.get("project", project), entry.get("user", user) or self._me["email"]
        project_id = self._project_id(project) if project else None
        content |= {"projectId": project_id, "user": self._addresses.get(author.lower(), author)}
        return cast(BatchItem, content)  # the file's reader has checked the other fields

    def obstacle(self, item: BatchItem) -> str | None:
        """Why the server would refuse to write the item."""
        project_id, author = item["projectId"], item["user"]
        if not project_id:
            return "it names no project; add one, or for new entries give a default with --project"
        if self._joined is not None and project_id not in self._joined:
            return f"you are not a member of the project {self._named[project_id]['slug']}"
        if author not in self.user_ids:
            advice = "put a member's address under `email`, or for one person's export from a tracker, give --user"
            return f"{author!r} is not a member of the workspace; {advice}"
        if author != self._me["email"] and not self._me["isAdmin"]:
            return f"only an instance admin can import the work of someone else, here {author}"
        return None

    def identify_people(self, entries: list[JsonObject], user: str | None) -> None:
        """Give the rows of a time tracker their `user`: a tracker knows people by a name, or by another address."""
        tracked = [entry for entry in entries if "person" in entry]
        is_one_persons = len({(entry["person"], entry.get("user")) for entry in tracked}) == 1
        if is_one_persons and not user and len(self.user_ids) == 1:
            [user] = self.user_ids
        for entry in tracked:
            if entry.get("user", "").lower() in self._addresses:
                continue
            if is_one_persons and user:
                entry["user"] = user
            elif member := self._people.get(_folded(entry["person"])):
                entry["user"] = member["email"]
            else:
                entry.setdefault("user", entry["person"])

    def _project_id(self, name: str) -> str:
        try:
            project = self._named.get(_folded(name)) or find_by_slug(self._projects, name, "project")
        except Failure as failure:
            raise ValueError(failure.message) from failure
        return project["id"]


def _by_unique_name(records: list[Named]) -> dict[str, Named]:
    names = Counter(_folded(record["name"]) for record in records)
    return {_folded(record["name"]): record for record in records if names[_folded(record["name"])] == 1}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
