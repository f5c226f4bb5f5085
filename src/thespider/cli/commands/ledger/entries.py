"""`thespider entries`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thespider.cli.commands.ledger import options
from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.entry_output import entry_page, print_entries
from thespider.cli.commands.ledger.options import DAY, given, id_argument, set_or_cleared
from thespider.cli.options import DURATION, Command
from thespider.cli.output.streams import print_stderr
from thespider.client.transport import JsonObject, encode_json
from thespider.schemas.durations import format_duration
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.client.endpoints.entries import EntryFilters
    from thespider.schemas.entries import DayShare, ProjectShare, UserShare

_OUTCOMES = {
    "updated": "Of those, changes to existing entries",
    "unchanged": "Already there",
    "kept": "Edited since, and kept so",
    "skipped": "Skipped as doubles",
    "dropped": "Deleted since, and added again only with --overwrite",
}


@click.group("entries")
def command() -> None:
    """List, correct, total, import and export logged work.

    \b
    Examples:
      thespider entries list --project payments --from 2026-06-01
      thespider entries export --from 2026-06-01 --to 2026-06-30 > june.csv
      thespider entries import timesheet.csv --dry-run
    """


def filter_options(body: Command) -> Command:
    user = click.option("--user", metavar="ADDRESS", help="Only this member's.")
    tag = click.option("--tag", help="Only with this tag.")
    for option in (options.to_option, options.from_option, tag, user, options.project_option, options.workspace_option):
        option(body)
    return body


def _query(books: LedgerContext, flags: dict[str, Any]) -> "EntryFilters":
    if flags.get("first") and flags["last"] and flags["first"] > flags["last"]:
        raise click.UsageError("--from is after --to")
    workspace_id = books.workspace(flags["workspace"])["id"]
    project = flags["project"]
    user = flags.get("user")
    return {
        "workspaceId": workspace_id,
        "projectId": None if project is None else books.project_id(workspace_id, project),
        "userId": None if user is None else books.user_id(workspace_id, user),
        "tag": flags.get("tag"),
        "from": flags.get("first"),
        "to": flags.get("last"),
    }


def _entries(number: int) -> str:
    return f"{number:,} {'entry' if number == 1 else 'entries'}"


@command.command("list")
@filter_options
@options.limit_option
@options.offset_option
@with_ledger("entries.list")
def list_(books: LedgerContext, /, limit: int, offset: int, **flags: Any) -> None:
    """Entries, newest first."""
    entries = books.api.entries.list(_query(books, flags), limit=limit, offset=offset)
    print_entries(books, entries, "No entries.")
    if entries and not books.context.as_json:
        more = f"; --offset {offset + limit} shows older ones" if len(entries) == limit else ""
        print_stderr(
            f"{_entries(len(entries))}, {format_duration(sum(entry['durationMinutes'] for entry in entries))}{more}"
        )
    books.finish(entries=entries)


@command.command()
@id_argument
@with_ledger("entries.view")
def view(books: LedgerContext, id_: str) -> None:
    """One entry, with its note."""
    entry = books.api.entries.get(id_)
    if not books.context.as_json:
        books.say(entry_page(books, entry))
    books.finish(entry=entry)


@command.command()
@id_argument
@click.option("--project", metavar="SLUG", help="Move it to this project.")
@click.option("--date", "day", type=DAY)
@click.option("--duration", type=DURATION)
@click.option("--description")
@click.option("--note")
@click.option("--clear-note", is_flag=True)
@click.option("--tag", "tags", multiple=True, help="Repeatable; replaces the tags.")
@click.option("--clear-tags", is_flag=True)
@with_ledger("entries.edit")
def edit(books: LedgerContext, /, id_: str, project: str | None, **flags: Any) -> None:
    """Change one of your entries."""
    change = given(
        entryDate=flags["day"],
        durationMinutes=flags["duration"],
        description=flags["description"],
        tags=set_or_cleared(flags["tags"], flags["clear_tags"], "--tag and --clear-tags", []),
    )
    if (note := set_or_cleared(flags["note"], flags["clear_note"], "--note and --clear-note", "")) is not None:
        change["note"] = note or None
    if project is not None:
        change["projectId"] = books.project_id(books.api.entries.get(id_)["workspaceId"], project)
    if not change:
        raise click.UsageError("say what to change")
    entry = books.api.entries.update(id_, **change)
    books.say(f"Changed entry {entry['id']}")
    books.finish(entry=entry)


@command.command()
@id_argument
@options.yes_option
@with_ledger("entries.delete")
def delete(books: LedgerContext, id_: str, yes: bool) -> None:
    """Delete one of your entries."""
    entry = books.api.entries.get(id_)
    options.confirm(f"Delete {entry['description'][:80]!r} of {entry['entryDate']}?", yes)
    books.api.entries.delete(id_)
    books.say(f"Deleted entry {id_}")
    books.finish(deleted=id_)


@command.command()
@filter_options
@with_ledger("entries.stats")
def stats(books: LedgerContext, /, **flags: Any) -> None:
    """Time in all, by day, by project and by member."""
    query = _query(books, flags)
    totals = books.api.entries.stats(query)
    books.say(f"{format_duration(totals['totalMinutes'])} in {_entries(totals['entryCount'])}")
    if totals["entryCount"] and not books.context.as_json:
        slugs, names = books.slugs(query["workspaceId"]), books.names(query["workspaceId"])
        groups: dict[str, list[tuple[str | None, DayShare | ProjectShare | UserShare]]] = {
            "DATE": [(str(share["date"]), share) for share in totals["byDate"]],
            "PROJECT": [(slugs.get(share["projectId"] or ""), share) for share in totals["byProject"]],
            "MEMBER": [(names.get(share["userId"]), share) for share in totals["byUser"]],
        }
        for title, shares in groups.items():
            books.say("")
            rows = ((name, format_duration(share["minutes"]), share["count"]) for name, share in shares)
            books.table(f"{title} TIME ENTRIES", rows, "")
    books.finish(stats=totals)


@command.command()
@options.workspace_option
@options.project_option
@with_ledger("entries.tags")
def tags(books: LedgerContext, /, **flags: Any) -> None:
    """The tags in use, one a line."""
    if found := books.api.entries.tags(_query(books, flags)):
        books.say("\n".join(found))
    books.finish(tags=found)


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@options.workspace_option
@click.option("--project", metavar="SLUG", help="For entries that name no project.")
@click.option("--user", metavar="ADDRESS", help="For entries that name no author. By default you.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 01/02/2026.")
@click.option(
    "--doubles",
    type=click.Choice(["update", "skip", "add"]),
    help="What to do with a new row that looks like an existing entry. By default, stop.",
)
@click.option("--overwrite", is_flag=True, help="Also undo the edits and deletions since the last import.")
@click.option("--dry-run", is_flag=True, help="Check the file and send nothing.")
@with_ledger("entries.import")
def import_(
    books: LedgerContext, /, file: Path, workspace: str | None, project: str | None, dry_run: bool, **flags: Any
) -> None:
    """Import JSON lines or CSV, also as Toggl, Clockify or Harvest export it.

    The whole file is checked first. Importing it again doubles nothing, and keeps the edits that were made since.
    """
    from thespider.client.entry_import.service import Choices, check_import

    place = books.workspace(workspace)
    checked = check_import(books.api, file, place, Choices(project=project or books.folder_project(place), **flags))
    if checked.ignored:
        print_stderr(f"warning: these fields are ignored: {', '.join(checked.ignored[:20])}")
    if checked.no_work:
        lines = ", ".join(map(str, checked.no_work[:20]))
        print_stderr(
            f"warning: left out {_entries(len(checked.no_work))} with a break or under half a minute: line {lines}"
        )
    requests = 0 if dry_run else checked.send(books.api, print_stderr)
    counts, items = checked.counts(), checked.items
    time = format_duration(sum(item["durationMinutes"] for item in items))
    books.say(f"{'Would import' if dry_run else 'Imported'} {_entries(len(items))}, {time}, to {place['slug']}")
    for outcome, words in _OUTCOMES.items():
        if counts[outcome]:
            books.say(f"  {words}: {counts[outcome]:,}")
    planned = {"imported": 0, "entries": [row.item for row in checked.rows]} if dry_run else {}
    books.finish(**counts | planned, requests=requests, workspace=place["slug"], ignored=checked.ignored)


@command.command()
@filter_options
@click.option("--format", "format_", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True)
@with_ledger("entries.export")
def export(books: LedgerContext, /, format_: str, **flags: Any) -> None:
    """Print every entry that matches, oldest first, as `import` reads it."""
    from thespider.formats.work_entries.csv_export import COLUMNS, entries_csv
    from thespider.schemas.entry_revisions import compute_revision

    query = _query(books, flags)
    entries: list[JsonObject] = [dict(entry) for entry in books.api.entries.every(query)]  # rows, which gain columns
    entries.reverse()
    slugs, addresses = books.slugs(query["workspaceId"]), books.names(query["workspaceId"], "email")
    for entry in entries:
        entry |= {"project": slugs.get(entry["projectId"]), "user": addresses.get(entry["userId"], entry["userId"])}
        entry["revision"] = compute_revision(entry)
    if not books.context.as_json:
        lines = (encode_json({name: entry[name] for name in COLUMNS}).decode() + "\n" for entry in entries)
        text = entries_csv(entries) if format_ == "csv" else "".join(lines)
        sys.stdout.buffer.write((printable(text.replace("\r\n", "\n"), "\n") if sys.stdout.isatty() else text).encode())
    books.finish(entries=entries)
