"""Importing a file of work entries: check all of it, then send it in batches that are safe to send again."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from thespider.client.errors import Failure, Unreachable, UsageFailure
from thespider.client.ledger import Record, Rest, at, by_slug
from thespider.formats.entry_files import MAX_BYTES, invalid_lines, read_entries
from thespider.formats.entry_values import DateOrder
from thespider.formats.values import InvalidFile

MAX_ITEMS, MAX_PROJECTS = 100, 10  # of one batch
_TRIES = 6


@dataclass(frozen=True)
class EntryImport:
    workspace_id: str
    items: list[Record]
    ignored: list[str]  # columns or keys that mean nothing here

    def batches(self) -> Iterator[list[Record]]:
        batch: list[Record] = []
        projects: set[str] = set()
        for item in self.items:
            if len(batch) == MAX_ITEMS or len(projects | {item["projectId"]}) > MAX_PROJECTS:
                yield batch
                batch, projects = [], set()
            batch.append(item)
            projects.add(item["projectId"])
        yield batch

    def send(self, rest: Rest, tell: Callable[[str], None] = lambda news: None) -> int:
        """Gives the number of batches."""
        sent, batches = 0, list(self.batches())
        for batch in batches:
            try:
                self._send_patiently(rest, batch, tell, sent)
            except Failure as failure:
                advice = f"{sent:,} of {len(self.items):,} entries were imported, and running it again doubles none"
                raise Failure(f"{failure.message}; {advice}", failure.code, failure.http_status) from failure
            sent += len(batch)
        return len(batches)

    def _send_patiently(self, rest: Rest, batch: list[Record], tell: Callable[[str], None], sent: int) -> None:
        for attempt in range(1, _TRIES + 1):
            try:
                rest.call("POST", at("work-entries/batch"), {"workspaceId": self.workspace_id, "entries": batch})
                return
            except Unreachable as failure:
                if attempt == _TRIES:
                    raise
                seconds = max(min(failure.retry_after or 0, 120), 2 ** (attempt - 1))
                why = "the server's rate limit" if failure.http_status == 429 else "the server"
                tell(f"{sent:,} of {len(self.items):,} entries sent; waiting {seconds} s for {why}")
                time.sleep(seconds)


def check_import(
    rest: Rest, path: Path, workspace: Record, project: str | None, user: str | None, order: DateOrder | None
) -> EntryImport:
    """`project` and `user` stand in where an entry names none."""
    if workspace["archivedAt"]:
        raise Failure(f"the workspace {workspace['slug']} is archived", "conflict")
    team = _Team(rest, workspace)
    try:
        with path.open("rb") as file:
            entries, ignored = read_entries(file.read(MAX_BYTES + 1), order)
        items, problems = [], []
        lines: dict[str, int] = {}
        twins: Counter[str] = Counter()
        for line, entry in entries:
            try:
                item = team.item({"project": project, "user": user} | entry)
                item["externalId"] = item.get("externalId") or _stable_id(workspace["id"], entry, item, twins)
                if (first := lines.setdefault(item["externalId"], line)) != line:
                    raise ValueError(f"it has the same id as line {first}")
                items.append(item)
            except ValueError as error:
                problems.append((line, str(error)))
        if problems:
            raise invalid_lines(problems)
    except (InvalidFile, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageFailure(f"nothing was imported from {path}: {cause}", "invalid_file") from error
    return EntryImport(workspace["id"], items, ignored)


def _stable_id(workspace_id: str, entry: Record, item: Record, twins: Counter[str]) -> str:
    """An exported entry keeps its id at home. Any other is known by all that it says, and by its rank among equals."""
    if "id" in entry and entry["workspaceId"] == workspace_id:
        return str(entry["id"])
    content = json.dumps([workspace_id, entry.get("id") or item], sort_keys=True)
    twins[content] += "id" not in entry
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{content} {twins[content]}"))


class _Team:
    """What the server will check of each entry, asked for once."""

    def __init__(self, rest: Rest, workspace: Record) -> None:
        def get(template: str) -> list[Record]:
            records: list[Record] = rest.call("GET", at(template, workspace["id"]))
            return records

        self.me = rest.call("GET", at("me"))["user"]
        self.projects = get("workspaces/{}/projects")
        names = Counter(project["name"].casefold() for project in self.projects)
        self.named = {one["name"].casefold(): one for one in self.projects if names[one["name"].casefold()] == 1}
        self.named |= {one[key]: one for one in self.projects for key in ("slug", "id")}
        administers = self.me["isAdmin"] or workspace["role"] in ("admin", "owner")
        self.joined = None if administers else get("workspaces/{}/projects/mine")
        members = get("workspaces/{}/members")
        self.addresses = {member[key].lower(): member["email"] for member in members for key in ("email", "userId")}

    def item(self, entry: Record) -> Record:
        content = {name: value for name, value in entry.items() if name not in ("project", "user", "id", "workspaceId")}
        return content | {"projectId": self._project_id(entry["project"])} | self._author(entry["user"])

    def _project_id(self, name: str | None) -> str:
        if not name:
            raise ValueError("it names no project; add one, or give a default with --project")
        try:
            project = self.named.get(name.casefold()) or by_slug(self.projects, name, "project")
        except Failure as failure:
            raise ValueError(failure.message) from failure
        if self.joined is not None and project["id"] not in self.joined:
            raise ValueError(f"you are not a member of the project {project['slug']}")
        return str(project["id"])

    def _author(self, user: str | None) -> Record:
        address = self.addresses.get((user or self.me["email"]).lower())
        if address is None:
            raise ValueError(f"{user or self.me['email']!r} is not the address of a member of the workspace")
        if address != self.me["email"] and not self.me["isAdmin"]:
            raise ValueError(f"only an instance admin can import the work of someone else, here {address}")
        return {"user": address}
