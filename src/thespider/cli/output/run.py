"""What `run` prints: before it spends, and at the end."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from thespider.agent.runners.reviewers import Reviewers
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import cost_rows, coverage_rows, describe_revision, print_rows, skip_counts
from thespider.cli.output.findings_table import print_findings
from thespider.cli.output.next_steps import EXAMPLE_MODEL as EXAMPLE_MODEL
from thespider.cli.output.next_steps import NextSteps
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Column, paint, print_table, terminal_width
from thespider.cli.verdict import has_ended
from thespider.client.endpoints.findings import FindingFilters
from thespider.schemas.campaigns import Campaign, CoverageReport
from thespider.schemas.counts import counted
from thespider.schemas.money import format_usd
from thespider.schemas.plans import CampaignPlan, SlicePlan
from thespider.schemas.text import printable

TOP_FINDINGS = 15


def all_slices(plan: CampaignPlan) -> list[SlicePlan]:
    """In the order that a preview's positions refer to."""
    return [*plan.head.slices, *(plan.base.slices if plan.base else ())]


def announce(plan: CampaignPlan, name: str) -> None:
    head = plan.head
    files = counted(
        len({part.path for one in head.slices for part in one.files}), "changed file" if plan.base else "file"
    )
    where = f"{name}/{plan.subfolder}" if plan.subfolder else name
    pinned = f", {describe_revision(head.branch, head.commit, head.dirty)}" if head.commit else ""
    print_stderr(f"Auditing {where} for {plan.profile}: {files}{pinned}")


def show_bill(
    panel: Reviewers, to_run: Sequence[tuple[str, float]], budget: float | None, *, detached: bool = False
) -> float:
    """Who will be billed for these slices, each a model and an estimate. Gives their sum."""
    for runner in panel.runners:
        if estimates := [estimate for code, estimate in to_run if code == runner.model.code and estimate]:
            work = f"{counted(len(estimates), 'slice')}, about {format_usd(sum(estimates))}"
            login = "the daemons' login" if detached else runner.login()
            print_stderr(f"  {runner.model.code}: {work}, billed to {login}")
    if (total := sum(estimate for _, estimate in to_run)) and budget is not None:
        short = ", which will run out: the riskiest code goes first, and --budget-usd raises it" * (total > budget)
        click.echo(f"  Estimate {format_usd(total)}; budget {format_usd(budget)}{short}", err=True)
    return total


def dry_run_payload(plan: CampaignPlan, reused: Sequence[int]) -> dict[str, Any]:
    paid_for = set(reused)
    slices: list[dict[str, Any]] = [
        {
            "bucket_code": one.bucket_code,
            "pass_code": one.pass_code,
            "model_code": one.model_code,
            "at_base": position >= len(plan.head.slices),
            "files": [part.path for part in one.files],
            "estimate_usd": one.estimate_usd,
            "reused": position in paid_for,
            "failure": one.failure,
        }
        for position, one in enumerate(all_slices(plan))
    ]
    return {
        "dry_run": True,
        "slices": slices,
        "estimate_usd": sum(one["estimate_usd"] for one in slices if not one["reused"]),
        "budget_usd": plan.budget_usd,
        "coverage": {"skipped": plan.head.coverage.skipped, "secrets_only": plan.head.coverage.secrets_only},
    }


def print_dry_run(payload: dict[str, Any]) -> None:
    def state(one: dict[str, Any]) -> str:
        return one["failure"] or ("reused" if one["reused"] else format_usd(one["estimate_usd"]))

    slices = payload["slices"]
    columns = Column("BUCKET", shrinks=True), Column("PASS"), Column("MODEL", shrinks=True), Column("FILES", right=True)
    print_table(
        (*columns, Column("ESTIMATE", right=True)),
        (
            (
                one["bucket_code"] + " (base)" * one["at_base"],
                one["pass_code"],
                one["model_code"],
                len(one["files"]),
                state(one),
            )
            for one in slices
        ),
    )
    reused = sum(one["reused"] for one in slices)
    rows = [
        ("Slices", f"{len(slices):,}, of which {reused:,} reused", "bold"),
        ("Skipped", skip_counts(payload["coverage"]["skipped"]) or "nothing", "bold"),
        ("Estimate", f"{format_usd(payload['estimate_usd'])}; nothing was run", "bold"),
    ]
    click.echo()
    print_rows(rows)


def print_summary(
    context: CommandContext,
    campaign: Campaign,
    coverage: CoverageReport,
    panel: Reviewers,
    top: Path,
    next_steps: NextSteps,
) -> None:
    filters: FindingFilters = {"campaignId": campaign["id"], "profile": campaign["profile"], "status": "actionable"}
    page = context.api.findings.list(context.project_id, filters, limit=TOP_FINDINGS)
    slices = context.api.campaigns.slices(context.project_id, campaign["id"])
    findings, total, severe = page["findings"], page["summary"]["total"], page["summary"]["severe_open"]
    click.echo(err=True)
    print_findings(findings, top)
    if total:
        shown = f"; the first {len(findings)} are above" * (total > len(findings))
        click.echo()
        found = f"{total:,} to act on, {severe:,} of them critical or high{shown}"
    else:
        found = "none in what was reviewed" if campaign["failed"] or not has_ended(campaign) else "none to act on"
    print_rows([("Findings", found, "bold"), *coverage_rows(coverage, slices), *cost_rows(campaign)])

    steps = list(next_steps.after(coverage, slices, panel, findings))
    width = max(len(command) for command, purpose in steps if purpose)
    click.echo(f"\n{paint('Next', 'bold')}")
    for command, purpose in steps:
        fits = width + len(purpose) + 4 <= (terminal_width() or sys.maxsize)
        click.echo(f"  {printable(command):<{width}}  {paint(purpose * fits, 'dim')}".rstrip())
    sys.stdout.flush()
