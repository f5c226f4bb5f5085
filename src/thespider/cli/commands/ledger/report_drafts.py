"""The `report` commands that make, show and delete reports."""

from typing import TYPE_CHECKING, Any, cast, get_args

import click

from thespider.cli.commands.ledger import options
from thespider.cli.commands.ledger.context import LedgerContext, find_user_id, with_ledger
from thespider.cli.commands.ledger.options import given, id_argument, set_or_cleared
from thespider.cli.options import Command
from thespider.cli.output.format import format_period
from thespider.cli.output.streams import print_stderr
from thespider.client import report_drafts
from thespider.schemas.durations import format_duration
from thespider.schemas.ledger import Preset

if TYPE_CHECKING:
    from thespider.client.endpoints.reports import ReportFilters
    from thespider.schemas.ledger_reports import ReportMeta

commands = click.Group()

RANGES = [preset.replace("_", "-") for preset in get_args(Preset)]

template_option = click.option("--template", required=True, metavar="ID", help="One of `report templates`.")

_DRAFT_OPTIONS = (
    click.option("--name", help="For a new report, by default what the template suggests."),
    click.option("--note"),
    options.workspace_option,
    click.option("--all-workspaces", is_flag=True, help="Cover every workspace that you are in."),
    click.option("--project", "projects", multiple=True, metavar="SLUG", help="Only this project's work. Repeatable."),
    click.option("--user", "users", multiple=True, metavar="ADDRESS", help="Whose work; by default yours. Repeatable."),
    click.option("--all-users", is_flag=True, help="Everyone's work, that of former members too."),
    click.option("--tag", "tags", multiple=True, help="Only work with one of these tags. Repeatable."),
    click.option("--range", "preset", type=click.Choice(RANGES), metavar="RANGE", help=f"{', '.join(RANGES)}."),
    options.from_option,
    options.to_option,
)


def draft_options(body: Command) -> Command:
    for option in reversed(_DRAFT_OPTIONS):
        option(body)
    return body


def _wishes(books: LedgerContext, flags: dict[str, Any], report: "ReportMeta | None" = None) -> report_drafts.Wishes:
    """What the flags say about a new report, or about that one."""
    first, last, preset = flags["first"], flags["last"], flags["preset"]
    if bool(first) != bool(last) or (first and preset):
        raise click.UsageError("give either --range, or both --from and --to")
    if flags["all_workspaces"] and flags["workspace"]:
        raise click.UsageError("give only one of --workspace and --all-workspaces")
    if flags["all_users"] and (flags["users"] or flags.get("clear_users")):
        raise click.UsageError("--all-users goes with neither --user nor --clear-users")
    if flags["all_workspaces"]:
        workspace_ids = []
    elif report and not flags["workspace"]:
        workspace_ids = report["filters"]["workspaceIds"]
    else:
        workspace_ids = [books.workspace(flags["workspace"])["id"]]
    if flags["projects"] and not workspace_ids:
        raise click.UsageError("--project needs one --workspace")
    projects, users, tags = (
        set_or_cleared(flags[name], flags.get(f"clear_{name}", False), f"--{name[:-1]} and --clear-{name}", [])
        for name in ("projects", "users", "tags")
    )
    # An audit is made to be handed to one client, and the workspace may hold the findings of others.
    if flags["template"] == "audit" and not (report or projects or flags["workspace"] or flags["all_workspaces"]):
        projects = list(filter(None, [books.folder_project(books.workspace(None))])) or None
    wishes = given(
        templateId=flags["template"],
        name=flags["name"],
        note=set_or_cleared(flags["note"], flags.get("clear_note", False), "--note and --clear-note", ""),
        workspaceIds=workspace_ids,
        projectIds=projects and [books.project_id(workspace_ids[0], slug) for slug in projects],
        userIds=users and _user_ids(books, workspace_ids, users),
        allUsers=flags["all_users"] or None,
        tags=tags,
        dateRange=preset.replace("-", "_") if preset else first and {"from": first, "to": last},
    )
    return cast(report_drafts.Wishes, wishes)


def _user_ids(books: LedgerContext, workspace_ids: list[str], users: list[str]) -> list[str]:
    covered = workspace_ids or [workspace["id"] for workspace in books.workspaces() if workspace["role"]]
    authors = [author for workspace_id in covered for author in books.authors(workspace_id)]
    addresses = {author["userId"]: author["email"] for author in authors}
    return [find_user_id(addresses, user, "member") for user in users]


def _period(report: "ReportMeta") -> str:
    days = report["filters"]["dateRange"]
    return format_period(days["from"], days["to"])


def _time(report: "ReportMeta") -> str | None:
    return None if report["totalMinutes"] is None else format_duration(report["totalMinutes"])


def _projects(books: LedgerContext, report: "ReportMeta") -> str:
    slugs = {key: slug for place in report["snapshotWorkspaceIds"] for key, slug in books.slugs(place).items()}
    covered = [slug for key, slug in slugs.items() if key in report["snapshotProjectIds"]]
    return f", in {', '.join(covered)}" * bool(covered)


@commands.command()
@with_ledger("report.templates")
def templates(books: LedgerContext) -> None:
    """The templates that a report can be made from."""
    found = books.api.reports.templates()
    rows = (
        (
            *(one["id"], one["name"], one["defaultDateRange"] and one["defaultDateRange"].replace("_", "-")),
            *("default" * one["isDefault"] if one["enabled"] else "disabled", one["description"] or ""),
        )
        for one in found
    )
    books.table("ID NAME RANGE STATE DESCRIPTION", rows, "No templates.")
    books.finish(templates=found)


@commands.command("list")
@click.option("--template", metavar="ID", help="Only from this template.")
@click.option("--workspace", metavar="SLUG", help="Only those that cover this workspace.")
@options.project_option
@options.from_option
@options.to_option
@options.limit_option
@options.offset_option
@with_ledger("report.list")
def list_(
    books: LedgerContext, /, workspace: str | None, project: str | None, limit: int, offset: int, **flags: Any
) -> None:
    """Your reports, newest first."""
    query: ReportFilters = {"templateId": flags["template"], "from": flags["first"], "to": flags["last"]}
    if project:
        query["projectId"] = books.project_id(books.workspace(workspace)["id"], project)
    if workspace and not project:  # the API's own `workspaceId` is the admins' view of everyone's reports
        workspace_id = books.workspace(workspace)["id"]
        covering = [one for one in books.api.reports.list(query) if workspace_id in one["snapshotWorkspaceIds"]]
        reports = covering[offset : offset + limit]
    else:
        reports = books.api.reports.list(query, limit=limit, offset=offset)
    rows = ((one["id"], one["name"], one["templateId"], _period(one), _time(one), one["version"]) for one in reports)
    books.table("ID NAME TEMPLATE PERIOD TIME VERSION", rows, "No reports.")
    books.finish(reports=reports)


@commands.command()
@template_option
@draft_options
@with_ledger("report.preview")
def preview(books: LedgerContext, /, **flags: Any) -> None:
    """Print a report without saving it."""
    shown = report_drafts.preview_report(books.api, _wishes(books, flags))
    books.say(shown["content"])
    books.finish(preview=shown)


@commands.command()
@template_option
@draft_options
@with_ledger("report.create")
def create(books: LedgerContext, /, **flags: Any) -> None:
    """Save a report. By default it covers your own work in the template's period."""
    report = report_drafts.create_report(books.api, _wishes(books, flags))
    print_stderr(f"Created {report['name']!r}: {_time(report)}, {_period(report)}{_projects(books, report)}")
    books.say(report["id"])
    books.finish(report=report)


@commands.command()
@id_argument
@click.option("--template", metavar="ID")
@draft_options
@click.option("--clear-note", is_flag=True)
@click.option("--clear-projects", is_flag=True)
@click.option("--clear-users", is_flag=True)
@click.option("--clear-tags", is_flag=True)
@with_ledger("report.edit")
def edit(books: LedgerContext, /, id_: str, **flags: Any) -> None:
    """Render a report again as its next version. What you leave out stays."""
    report = books.api.reports.get(id_)
    report = report_drafts.revise_report(books.api, report, _wishes(books, flags, report))
    books.say(f"Saved version {report['version']} of {report['name']!r}: {_time(report)}, {_period(report)}")
    books.finish(report=report)


@commands.command()
@id_argument
@with_ledger("report.view")
def view(books: LedgerContext, id_: str) -> None:
    """Print a report's Markdown, with its front matter."""
    report = books.api.reports.get(id_)
    books.say(report["renderedMarkdown"])
    books.finish(report=report)


@commands.command()
@id_argument
@options.yes_option
@with_ledger("report.delete")
def delete(books: LedgerContext, id_: str, yes: bool) -> None:
    """Delete a report, with its links, deliveries and discussions."""
    options.confirm(f"Delete the report {id_}, with its links, deliveries and discussions?", yes)
    books.api.reports.delete(id_)
    books.say(f"Deleted report {id_}")
    books.finish(deleted=id_)
