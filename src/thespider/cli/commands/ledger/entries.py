"""`thespider entries`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thespider.cli.commands.ledger import options
from thespider.cli.commands.ledger.context import LedgerContext, with_ledger
from thespider.cli.commands.ledger.entry_output import format_entry, print_breakdown, print_entries
from thespider.cli.commands.ledger.options import DAY, drop_unset, id_argument, set_or_cleared
from thespider.cli.options import DURATION, Command
from thespider.cli.output.streams import print_stderr
from thespider.client.transport import JsonObject, encode_json
from thespider.schemas.counts import counted
from thespider.schemas.durations import format_duration
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.client.endpoints.entries import EntryFilters

_MAX_LISTED = 20  # of the fields or lines in a warning
_OUTCOME_LABELS = {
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


def _build_filters(ledger: LedgerContext, flags: dict[str, Any]) -> "EntryFilters":
    if flags.get("first") and flags["last"] and flags["first"] > flags["last"]:
        raise click.UsageError("--from is after --to")
    workspace_id = ledger.workspace(flags["workspace"])["id"]
    project = flags["project"]
    user = flags.get("user")
    return {
        "workspaceId": workspace_id,
        "projectId": None if project is None else ledger.project_id(workspace_id, project),
        "userId": None if user is None else ledger.user_id(workspace_id, user),
        "tag": flags.get("tag"),
        "from": flags.get("first"),
        "to": flags.get("last"),
    }


def _count_entries(number: int) -> str:
    return counted(number, "entry", "entries")


@command.command("list")
@filter_options
@options.limit_option
@options.offset_option
@with_ledger("entries.list")
def list_(ledger: LedgerContext, /, limit: int, offset: int, **flags: Any) -> None:
    """Entries, newest first."""
    entries = ledger.api.entries.list(_build_filters(ledger, flags), limit=limit, offset=offset)
    print_entries(ledger, entries, "No entries.")
    if entries and not ledger.as_json:
        more = f"; --offset {offset + limit} shows older ones" if len(entries) == limit else ""
        minutes = sum(entry["durationMinutes"] for entry in entries)
        print_stderr(f"{_count_entries(len(entries))}, {format_duration(minutes)}{more}")
    ledger.finish(entries=entries)


@command.command()
@id_argument
@with_ledger("entries.view")
def view(ledger: LedgerContext, id_: str) -> None:
    """One entry, with its note."""
    entry = ledger.api.entries.get(id_)
    if not ledger.as_json:
        ledger.print_result(format_entry(ledger, entry))
    ledger.finish(entry=entry)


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
def edit(ledger: LedgerContext, /, id_: str, project: str | None, **flags: Any) -> None:
    """Change one of your entries."""
    change = drop_unset(
        entryDate=flags["day"],
        durationMinutes=flags["duration"],
        description=flags["description"],
        tags=set_or_cleared(flags["tags"], flags["clear_tags"], "--tag and --clear-tags", []),
    )
    note = set_or_cleared(flags["note"], flags["clear_note"], "--note and --clear-note", "")
    if note is not None:
        change["note"] = note or None
    if project is not None:
        change["projectId"] = ledger.project_id(ledger.api.entries.get(id_)["workspaceId"], project)
    if not change:
        raise click.UsageError("say what to change")
    entry = ledger.api.entries.update(id_, **change)
    ledger.print_result(f"Changed entry {entry['id']}")
    ledger.finish(entry=entry)


@command.command()
@id_argument
@options.yes_option
@with_ledger("entries.delete")
def delete(ledger: LedgerContext, id_: str, yes: bool) -> None:
    """Delete one of your entries."""
    entry = ledger.api.entries.get(id_)
    options.confirm(f"Delete {entry['description'][:80]!r} of {entry['entryDate']}?", yes)
    ledger.api.entries.delete(id_)
    ledger.print_result(f"Deleted entry {id_}")
    ledger.finish(deleted=id_)


@command.command()
@filter_options
@with_ledger("entries.stats")
def stats(ledger: LedgerContext, /, **flags: Any) -> None:
    """Time in all, by day, by project and by member."""
    query = _build_filters(ledger, flags)
    totals = ledger.api.entries.stats(query)
    ledger.print_result(f"{format_duration(totals['totalMinutes'])} in {_count_entries(totals['entryCount'])}")
    if totals["entryCount"] and not ledger.as_json:
        print_breakdown(ledger, query["workspaceId"], totals)
    ledger.finish(stats=totals)


@command.command()
@options.workspace_option
@options.project_option
@with_ledger("entries.tags")
def tags(ledger: LedgerContext, /, **flags: Any) -> None:
    """The tags in use, one a line."""
    tags_in_use = ledger.api.entries.tags(_build_filters(ledger, flags))
    if tags_in_use:
        ledger.print_result("\n".join(tags_in_use))
    ledger.finish(tags=tags_in_use)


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
    ledger: LedgerContext, /, file: Path, workspace: str | None, project: str | None, dry_run: bool, **flags: Any
) -> None:
    """Import JSON lines or CSV, also as Toggl, Clockify or Harvest export it.

    The whole file is checked first. Importing it again doubles nothing, and keeps the edits that were made since.
    """
    from thespider.client.entry_import.service import ImportOptions, check_import

    target = ledger.workspace(workspace)
    checked = check_import(
        ledger.api, file, target, ImportOptions(project=project or ledger.folder_project(target), **flags)
    )
    if checked.ignored:
        print_stderr(f"warning: these fields are ignored: {', '.join(checked.ignored[:_MAX_LISTED])}")
    if checked.no_work:
        lines = ", ".join(map(str, checked.no_work[:_MAX_LISTED]))
        count = _count_entries(len(checked.no_work))
        print_stderr(f"warning: left out {count} with a break or under half a minute: line {lines}")
    requests = 0 if dry_run else checked.send(ledger.api, print_stderr)
    counts = checked.counts()
    items = checked.items
    time = format_duration(sum(item["durationMinutes"] for item in items))
    ledger.print_result(
        f"{'Would import' if dry_run else 'Imported'} {_count_entries(len(items))}, {time}, to {target['slug']}"
    )
    for outcome, label in _OUTCOME_LABELS.items():
        if counts[outcome]:
            ledger.print_result(f"  {label}: {counts[outcome]:,}")
    planned = {"imported": 0, "entries": [row.item for row in checked.rows]} if dry_run else {}
    ledger.finish(**counts | planned, requests=requests, workspace=target["slug"], ignored=checked.ignored)


@command.command()
@filter_options
@click.option("--format", "format_", type=click.Choice(["csv", "jsonl"]), default="csv", show_default=True)
@with_ledger("entries.export")
def export(ledger: LedgerContext, /, format_: str, **flags: Any) -> None:
    """Print every entry that matches, oldest first, as `import` reads it."""
    from thespider.schemas.entry_revisions import compute_revision

    query = _build_filters(ledger, flags)
    entries: list[JsonObject] = [dict(entry) for entry in ledger.api.entries.every(query)]  # rows, which gain columns
    entries.reverse()
    slugs = ledger.project_slugs(query["workspaceId"])
    addresses = ledger.author_addresses(query["workspaceId"])
    for entry in entries:
        entry["project"] = slugs.get(entry["projectId"])
        entry["user"] = addresses.get(entry["userId"], entry["userId"])
        entry["revision"] = compute_revision(entry)
    if not ledger.as_json:
        text = _format_export(entries, format_)
        if sys.stdout.isatty():
            text = printable(text.replace("\r\n", "\n"), keep="\n")
        sys.stdout.buffer.write(text.encode())
    ledger.finish(entries=entries)


def _format_export(entries: list[JsonObject], format_: str) -> str:
    from thespider.formats.work_entries.csv_export import COLUMNS, entries_csv

    if format_ == "csv":
        return entries_csv(entries)
    lines = []
    for entry in entries:
        row = {name: entry[name] for name in COLUMNS}
        lines.append(encode_json(row).decode() + "\n")
    return "".join(lines)
