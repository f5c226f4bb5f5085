"""Work entries, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from thespider.cli.commands.ledger.context import LedgerContext
from thespider.cli.output.tables import Cell
from thespider.schemas.durations import format_duration
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.entries import Entry


def print_entries(books: LedgerContext, entries: "list[Entry]", empty: str) -> None:
    def rows() -> Iterator[list[Cell]]:
        for entry in entries:
            project, author = _project_and_author(books, entry)
            time, description = format_duration(entry["durationMinutes"]), " ".join(entry["description"].split())
            day = str(entry["entryDate"])
            yield [entry["id"], day, time, project, author, description, ", ".join(entry["tags"])]

    books.table("ID DATE TIME PROJECT BY DESCRIPTION TAGS", rows(), empty)


def entry_page(books: LedgerContext, entry: "Entry") -> str:
    project, author = _project_and_author(books, entry)
    facts = {
        "Id": entry["id"],
        "Date": entry["entryDate"],
        "Time": format_duration(entry["durationMinutes"]),
        "Project": project,
        "By": author,
        "Tags": ", ".join(entry["tags"]),
        "Started": entry["startedAt"],
        "Ended": entry["endedAt"],
        "Finding": entry.get("findingId"),
        "Source": entry["source"],
    }
    lines = "\n".join(f"{name:<9}{printable(str(value))}" for name, value in facts.items() if value)
    return "\n\n".join(filter(None, (lines, entry["description"], entry["note"])))


def _project_and_author(books: LedgerContext, entry: "Entry") -> tuple[str | None, str | None]:
    workspace_id = entry["workspaceId"]
    return books.slugs(workspace_id).get(entry["projectId"] or ""), books.names(workspace_id).get(entry["userId"])
