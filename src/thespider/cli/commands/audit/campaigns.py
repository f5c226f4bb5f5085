"""`thespider campaigns`."""

from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import DOLLARS, ID
from thespider.cli.output.campaign import cost_rows, coverage_rows, describe_revision, list_gaps, print_rows
from thespider.cli.output.format import format_minute
from thespider.cli.output.tables import Cell, Column, Styled, print_table
from thespider.schemas.counts import counted
from thespider.schemas.enums import Profile
from thespider.schemas.money import format_usd
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign, CoverageReport, Slice

_CAMPAIGN_COLUMNS = (
    Column("ID", right=True),
    Column("STARTED"),
    Column("KIND"),
    Column("PROFILE"),
    Column("CODE", shrinks=True),
    Column("STATUS"),
    Column("SLICES", right=True),
    Column("COST", right=True),
)
_SLICE_COLUMNS = (
    Column("SLICE", right=True),
    Column("BUCKET", shrinks=True),
    Column("PASS"),
    Column("MODEL"),
    Column("FILES", right=True),
    Column("TRIES", right=True),
    Column("STATUS"),
    Column("CAUSE", shrinks=True),
)

campaign_argument = click.argument("campaign_id", type=ID, metavar="ID")


@click.group("campaigns")
def command() -> None:
    """List audits, see what failed, cancel one or try it again."""


@command.command("list")
@profile_option
@click.option("--branch", metavar="NAME", help="Only this branch's.")
@click.option("--limit", type=click.IntRange(1, 500), default=20, show_default=True)
@click.option("--offset", type=click.IntRange(0, 10**9), default=0)
@with_context("campaigns.list")
def list_(context: CommandContext, profile: Profile | None, branch: str | None, limit: int, offset: int) -> None:
    """The project's campaigns, newest first."""
    context.open_project()
    campaigns = context.api.campaigns.list(
        context.project_id, profile=profile, branch=branch, limit=limit, offset=offset
    )
    if not campaigns:
        click.echo("No campaigns; `thespider run` starts one.", err=True)
    elif not context.as_json:
        print_table(_CAMPAIGN_COLUMNS, map(_campaign_row, campaigns))
    context.finish({"campaigns": campaigns})


@command.command("show")
@campaign_argument
@click.option("--slices", "all_slices", is_flag=True, help="List every slice, not only the unfinished and failed ones.")
@click.option("--files", is_flag=True, help="List each file that was skipped, failed or had only the secret scan.")
@click.option("--output", "slice_id", type=ID, metavar="SLICE", help="Print that failed slice's raw output, masked.")
@with_context("campaigns.show")
def show(context: CommandContext, campaign_id: int, all_slices: bool, files: bool, slice_id: int | None) -> None:
    """A campaign's coverage, cost and failed slices."""
    context.open_project()
    campaign = context.api.campaigns.get(context.project_id, campaign_id)
    slices = context.api.campaigns.slices(context.project_id, campaign_id)
    coverage = context.api.campaigns.coverage(context.project_id, campaign_id)
    context.resolve_profile(None, campaign["profile"])
    payload = {"campaign": campaign, "slices": slices, "coverage": coverage}
    attempts = context.api.campaigns.attempts(context.project_id, slice_id) if slice_id else []
    if slice_id:
        payload["attempts"] = attempts
    if context.as_json:
        context.finish(payload)
    if slice_id:
        for number, attempt in enumerate(attempts, 1):
            ending = f"{attempt['failure']}: {attempt['message']}" if attempt["failure"] else "no failure"
            click.echo(printable(f"Attempt {number}, {ending}\n{attempt['raw_output'] or ''}\n", keep="\n\t"))
    elif files:
        _print_files(coverage)
    else:
        code = describe_revision(campaign["branch"], campaign["commit"], campaign["dirty"])
        heading = f"{_status(campaign).text}; {campaign['kind']} for {campaign['profile']}, of {code}"
        rows = [(f"Campaign {campaign_id}", heading, "bold"), *coverage_rows(coverage, slices), *cost_rows(campaign)]
        print_rows([*rows, ("Page", campaign["web_url"], "bold")])
        _print_slices([slice_ for slice_ in slices if all_slices or slice_["status"] != "completed"])


@command.command("cancel")
@campaign_argument
@with_context("campaigns.cancel")
def cancel(context: CommandContext, campaign_id: int) -> None:
    """Stop a campaign's runners and fail its remaining slices."""
    context.open_project()
    campaign = context.api.campaigns.cancel(context.project_id, campaign_id)
    if campaign["status"] == "running":
        campaign = context.api.campaigns.get(context.project_id, campaign_id, wait=10)
    ending = "had already ended" if campaign["status"] == "completed" else "is cancelled"
    click.echo(f"Campaign {campaign_id} {ending}.", err=True)
    context.finish({"campaign": campaign})


@command.command("retry")
@campaign_argument
@click.option("--budget-usd", type=DOLLARS, metavar="DOLLARS", help="From now on. By default the same again.")
@with_context("campaigns.retry")
def retry(context: CommandContext, campaign_id: int, budget_usd: float | None) -> None:
    """Offer a campaign's failed slices again, to `run --resume` or to the daemons."""
    context.open_project()
    campaign = context.api.campaigns.retry(context.project_id, campaign_id, budget_usd)
    if campaign["pending"]:
        step = f"wait --campaign {campaign_id}" if campaign["detached"] else f"run --resume {campaign_id}"
        click.echo(f"{counted(campaign['pending'], 'slice')} to do. Next: thespider {step}", err=True)
    else:
        click.echo(f"Campaign {campaign_id} has no slice to try again.", err=True)
    context.finish({"campaign": campaign})


def _status(campaign: "Campaign") -> Styled:
    if campaign["status"] == "completed" and campaign["failed"]:
        return Styled("degraded", "yellow")
    return Styled(campaign["status"], {"completed": "green", "cancelled": "dim"}.get(campaign["status"], "blue"))


def _campaign_row(campaign: "Campaign") -> list[Cell]:
    return [
        campaign["id"],
        format_minute(campaign["created_at"]),
        campaign["kind"],
        campaign["profile"],
        describe_revision(campaign["branch"], campaign["commit"], campaign["dirty"]) if campaign["commit"] else None,
        _status(campaign),
        f"{campaign['completed']}/{campaign['slice_count']}",
        format_usd(campaign["usage"]["cost_usd"]),
    ]


def _print_files(coverage: "CoverageReport") -> None:
    groups = {f"{kind} ({reviewer})" if reviewer else kind: paths for reviewer, kind, paths in list_gaps(coverage)}
    groups |= {"secrets only": coverage["secrets_only"], **coverage["skipped"]}
    groups |= {f"not for models: {reason}": paths for reason, paths in coverage.get("not_for_models", {}).items()}
    rows: list[tuple[str, str]] = []
    for reason, paths in groups.items():
        rows.extend((reason, path) for path in paths)
    print_table((Column("WHY"), Column("PATH")), rows)


def _print_slices(slices: "list[Slice]") -> None:
    if slices:
        click.echo()
        print_table(_SLICE_COLUMNS, map(_slice_row, slices))


def _slice_row(slice_: "Slice") -> list[Cell]:
    status: Cell = slice_["status"]
    if slice_["failure"]:
        status = Styled(slice_["failure"], "red")
    elif slice_["reused"]:
        status = "reused"
    return [
        slice_["id"],
        f"{slice_['bucket_code']} (base)" if slice_["at_base"] else slice_["bucket_code"],
        slice_["pass_code"],
        slice_["model_code"],
        slice_["files"],
        slice_["attempts"],
        status,
        slice_["message"] or "",
    ]
