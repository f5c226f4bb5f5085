"""Work entries, for people."""

from typing import TYPE_CHECKING

from thespider.cli.commands.ledger.context import LedgerContext
from thespider.cli.output.tables import Cell
from thespider.schemas.durations import format_duration
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.entries import DayShare, Entry, ProjectShare, UserShare, WorkStats


def print_entries(ledger: LedgerContext, entries: "list[Entry]", empty: str) -> None:
    titles = ["ID", "DATE", "TIME", "PROJECT", "BY", "DESCRIPTION", "TAGS"]
    ledger.print_table(titles, (_entry_row(ledger, entry) for entry in entries), empty)


def _entry_row(ledger: LedgerContext, entry: "Entry") -> list[Cell]:
    return [
        entry["id"],
        str(entry["entryDate"]),
        format_duration(entry["durationMinutes"]),
        _project_slug(ledger, entry),
        _author_name(ledger, entry),
        " ".join(entry["description"].split()),
        ", ".join(entry["tags"]),
    ]


def format_entry(ledger: LedgerContext, entry: "Entry") -> str:
    facts = {
        "Id": entry["id"],
        "Date": entry["entryDate"],
        "Time": format_duration(entry["durationMinutes"]),
        "Project": _project_slug(ledger, entry),
        "By": _author_name(ledger, entry),
        "Tags": ", ".join(entry["tags"]),
        "Started": entry["startedAt"],
        "Ended": entry["endedAt"],
        "Finding": entry.get("findingId"),
        "Source": entry["source"],
    }
    lines = "\n".join(f"{name:<9}{printable(str(value))}" for name, value in facts.items() if value)
    return "\n\n".join(filter(None, (lines, entry["description"], entry["note"])))


def print_breakdown(ledger: LedgerContext, workspace_id: str, stats: "WorkStats") -> None:
    """Print the time by day, by project and by member."""
    slugs = ledger.project_slugs(workspace_id)
    names = ledger.author_names(workspace_id)
    groups: dict[str, list[tuple[str | None, DayShare | ProjectShare | UserShare]]] = {
        "DATE": [(str(share["date"]), share) for share in stats["byDate"]],
        "PROJECT": [(slugs.get(share["projectId"] or ""), share) for share in stats["byProject"]],
        "MEMBER": [(names.get(share["userId"]), share) for share in stats["byUser"]],
    }
    for title, shares in groups.items():
        ledger.print_result("")
        rows = ((name, format_duration(share["minutes"]), share["count"]) for name, share in shares)
        ledger.print_table([title, "TIME", "ENTRIES"], rows)


def _project_slug(ledger: LedgerContext, entry: "Entry") -> str | None:
    return ledger.project_slugs(entry["workspaceId"]).get(entry["projectId"] or "")


def _author_name(ledger: LedgerContext, entry: "Entry") -> str | None:
    return ledger.author_names(entry["workspaceId"]).get(entry["userId"])
