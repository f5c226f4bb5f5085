"""Printing the gate's answer, writing its reports, and exiting with its code."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NoReturn

import click

from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import abbreviate_paths
from thespider.cli.output.findings_table import SEVERITY_STYLES, find_paths_root, format_location
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Column, Styled, print_table
from thespider.client.errors import Exit, Failure
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.gate import Gate

POLL_AGAIN = Exit(2)

_EXITS = {"outstanding": POLL_AGAIN, "findings": Exit.FINDINGS, "degraded": Exit.DEGRADED, "passed": Exit.CLEAN}
_CAMPAIGN_KEYS: Final = (
    *("id", "kind", "status", "profile", "branch", "commit", "base_commit", "dirty", "subfolder"),
    *("slice_count", "pending", "running", "completed", "failed", "retryable", "web_url"),
)
_FINDING_KEYS: Final = (
    *("id", "fingerprint", "title", "severity", "status", "path", "line"),
    *("cwes", "models", "likelihood", "web_url"),
)
_COLUMNS = Column("ID", right=True), Column("SEVERITY"), Column("TITLE", shrinks=True), Column("LOCATION")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    sarif: Path | None
    code_quality: Path | None
    publish: bool  # to the CI system that runs us
    comment: bool


def conclude(
    context: CommandContext, gate: "Gate", outputs: Outputs, *, instead: tuple[Exit, str] | None = None
) -> NoReturn:
    """`instead` is a reason not to pass that the server does not know."""
    exit_code, headline = instead or (_EXITS[gate["result"]], _headline(gate))
    for finding in gate["findings"]:
        finding["title"], finding["path"] = _inert(finding["title"]), finding["path"] and _inert(finding["path"])
    if gate["findings"] and not context.as_json:
        _print_findings(gate, find_paths_root(context.checkout.root))
    click.echo(headline, err=True)
    if gate["failures"]:
        _explain_gaps(context, gate)
    if exit_code != POLL_AGAIN and (outputs.sarif or outputs.code_quality or outputs.publish):
        from thespider.cli.commands.ci.publishing import publish

        publish(gate, headline, exit_code, outputs)
    campaign = gate["campaign"]
    findings = gate["findings"]
    payload: dict[str, Any] = {
        "result": "degraded" if exit_code == Exit.DEGRADED else gate["result"],
        "campaign": {key: campaign[key] for key in _CAMPAIGN_KEYS},
        "new": gate["new"],
        "truncated": len(findings) < (gate["new"] or 0),
        "findings": [{key: finding[key] for key in _FINDING_KEYS} for finding in findings],
        "failures": [{"kind": kind, "slices": slices} for kind, slices in gate["failures"].items()],
    }
    context.finish(payload, exit_code, headline)


def conclude_without_run(context: CommandContext, why: str) -> NoReturn:
    print_stderr(why)
    payload: dict[str, Any] = {
        "result": "no_run",
        "campaign": None,
        "new": None,
        "truncated": False,
        "findings": [],
        "failures": [],
    }
    context.finish(payload, Exit.DEGRADED, why)


def _headline(gate: "Gate") -> str:
    """It holds no text of a model or of the checkout."""
    campaign = gate["campaign"]
    slices = counted(campaign["slice_count"], "slice")
    if gate["result"] == "outstanding":
        return f"Campaign {campaign['id']} is not finished: {campaign['completed']} of {slices} completed"
    failures = f"{campaign['failed']} of {slices} failed ({', '.join(gate['failures'])})"
    if gate["new"]:
        return counted(gate["new"], "new finding") + (f", and {failures}" if campaign["failed"] else "")
    return f"Not fully reviewed: {failures}" if campaign["failed"] else "No new findings"


def _explain_gaps(context: CommandContext, gate: "Gate") -> None:
    """A job's log may be all that outlives its server. The answer stands whether or not this can be told."""
    if not gate["campaign"]["failed"]:
        click.echo("The merge base was not fully reviewed, so a flaw that it has may count as new.", err=True)
        return
    with suppress(Failure):
        coverage = context.api.campaigns.coverage(context.project_id, gate["campaign"]["id"])
        for kind, paths in coverage["failed"].items():
            click.echo(_inert(printable(f"Not reviewed ({kind}): {abbreviate_paths(paths)}")), err=True)
    if "no_reviewer" in gate["failures"]:
        click.echo("Add a model or a scanner that reads those files, or run with --scanners-only.", err=True)


def _inert(text: str) -> str:
    """GitHub's runner obeys `##[command]` anywhere in a line of the log."""
    return text.replace("##[", "## [")


def _print_findings(gate: "Gate", root: Path) -> None:
    print_table(
        _COLUMNS,
        (
            (
                *(one["id"], Styled(one["severity"], SEVERITY_STYLES.get(one["severity"], "")), one["title"]),
                Styled(format_location(one["path"], one["line"], root), "cyan") if one["path"] else None,
            )
            for one in gate["findings"]
        ),
    )
