"""Work entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NotRequired, Required, TypedDict, Unpack

from thespider.client.endpoints.base import Period, Subject, ledger_path, without_none
from thespider.client.transport import READ_TIMEOUT, WRITE_TIMEOUT

if TYPE_CHECKING:
    from thespider.schemas.entries import Counted, Entry, LoggedOnIssue, WorkStats


_LARGEST_PAGE = 200


class EntryFilters(Period, total=False):
    workspaceId: Required[str]
    projectId: str | None
    userId: str | None
    tag: str | None


class NewEntry(TypedDict):
    """A field that is None is left out."""

    workspaceId: str
    projectId: str
    description: str
    durationMinutes: int
    entryDate: NotRequired[str | None]
    note: NotRequired[str | None]
    tags: NotRequired[Sequence[str]]
    sessionId: NotRequired[str]


class BatchItem(TypedDict):
    projectId: str | None  # None only in a row of an import that is not sent
    entryDate: str
    durationMinutes: int
    description: str
    note: NotRequired[str | None]
    tags: NotRequired[list[str]]
    startedAt: NotRequired[str | None]
    endedAt: NotRequired[str | None]
    externalId: NotRequired[str]  # one that was sent before overwrites its entry
    user: NotRequired[str]  # the author's address


class EntryChange(TypedDict, total=False):
    projectId: str
    entryDate: str
    durationMinutes: int
    description: str
    note: str | None  # None clears it
    tags: Sequence[str]


class IssueWork(TypedDict):
    remotes: list[str]
    issueNumber: int
    args: str  # a duration, then perhaps a date
    sessionId: NotRequired[str]


class Entries(Subject):
    def get(self, entry_id: str) -> Entry:
        return self._transport.get(ledger_path("work-entries/{}", entry_id))

    def create(self, *, allow_double: bool = True, **entry: Unpack[NewEntry]) -> Entry:
        return self._transport.post(
            ledger_path("work-entries"), without_none(entry), query={"allowDouble": allow_double}
        )

    def create_batch(self, workspace_id: str, items: Sequence[BatchItem], *, allow_double: bool = True) -> Counted:
        """Write all of the items, or none."""
        return self._transport.post(
            ledger_path("work-entries/batch"),
            {"workspaceId": workspace_id, "entries": items},
            query={"allowDouble": allow_double},
        )

    def create_on_issue(self, *, allow_double: bool = True, **work: Unpack[IssueWork]) -> LoggedOnIssue:
        """Log work on a GitHub issue. The server finds the project from the remotes."""
        return self._transport.post(ledger_path("github/log-work"), work, query={"allowDouble": allow_double})

    def update(self, entry_id: str, **change: Unpack[EntryChange]) -> Entry:
        return self._transport.call("PATCH", ledger_path("work-entries/{}", entry_id), change)

    def delete(self, entry_id: str) -> None:
        self._transport.call("DELETE", ledger_path("work-entries/{}", entry_id))

    def stats(self, filters: EntryFilters) -> WorkStats:
        return self._transport.get(ledger_path("work-entries/stats"), filters)

    def tags(self, filters: EntryFilters) -> list[str]:
        return self._transport.get(ledger_path("work-entries/tags"), filters)

    def imported_revisions(self, filters: EntryFilters) -> dict[str, str]:
        """Get, by an entry's id, the revision that the last import wrote."""
        return self._transport.get("/v1/imported-revisions", filters, timeout=WRITE_TIMEOUT)

    def deleted(self, workspace_id: str, user_id: str) -> dict[str, str | None]:
        """Get, by the id of each entry that the user has deleted, the revision that the last import wrote, if any."""
        query = {"workspaceId": workspace_id, "userId": user_id}
        return self._transport.get("/v1/deleted-entries", query, timeout=WRITE_TIMEOUT)

    def every(self, filters: EntryFilters) -> Iterator[Entry]:
        """Yield all that match, newest first. Each page starts from a day, so late pages are as quick as early ones."""
        query = filters.copy()
        last_day: str | None = None
        offset = 0
        seen: set[str] = set()
        while True:
            page = self.list(query, limit=_LARGEST_PAGE, offset=offset, timeout=WRITE_TIMEOUT)
            yield from (entry for entry in page if entry["id"] not in seen)
            if len(page) < _LARGEST_PAGE:
                return
            seen.update(entry["id"] for entry in page)
            day = str(page[-1]["entryDate"])
            if day != last_day:
                offset = 0
            offset += len([entry for entry in page if entry["entryDate"] == day])
            query["to"] = last_day = day

    def list(
        self,
        filters: EntryFilters,
        *,
        limit: int | None = None,
        offset: int | None = None,
        timeout: float = READ_TIMEOUT,
    ) -> list[Entry]:
        """Get one page of entries, newest first."""
        return self._transport.get(
            ledger_path("work-entries"), {**filters, "limit": limit, "offset": offset}, timeout=timeout
        )
