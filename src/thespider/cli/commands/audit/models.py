"""`thespider models`."""

from typing import TYPE_CHECKING

import click

from thespider.cli.context import CommandContext, with_context
from thespider.cli.output.json_documents import OutputRecord
from thespider.cli.output.tables import Cell, Column, print_table
from thespider.schemas.enums import PROFILES, Profile
from thespider.schemas.money import format_usd

if TYPE_CHECKING:
    from thespider.schemas.findings import ModelScore

_FIGURES = ("FINDINGS", "ALONE", "CONFIRMED", "DISMISSED", "PRECISION", "COST", "PER CONFIRMED")


class ModelRecord(OutputRecord):
    model_code: str | None = None
    model_name: str | None = None
    scanner: bool | None = None
    cost_usd: float | None = None
    cost_is_partial: bool | None = None
    findings: int | None = None
    only_findings: int | None = None
    confirmed: int | None = None
    dismissed: int | None = None
    precision: float | None = None
    cost_per_confirmed_usd: float | None = None


@click.command("models")
@click.option("--profile", type=click.Choice(PROFILES), help="Only this profile. By default, both.")
@with_context("models")
def command(context: CommandContext, profile: Profile | None) -> None:
    """Show what each model has found in this project, and at what cost.

    ALONE counts the findings that no other model reported. PRECISION is the confirmed share of the findings that
    people have decided on. A cost with + leaves out attempts whose cost is unknown.

    \b
    Example:
      thespider models --json | jq '.models[] | {model_code, precision}'
    """
    context.open_project()
    scores = context.api.projects.scoreboard(context.project_id, profile)["models"]
    if not scores:
        click.echo("No model has reviewed this project yet; start with `thespider run`.", err=True)
    elif not context.as_json:
        figures = [Column(title, right=True) for title in _FIGURES]
        print_table([Column("MODEL", shrinks=True), *figures], map(_row, scores))
    context.finish({"models": [ModelRecord.from_reply(score) for score in scores]})


def _row(score: "ModelScore") -> list[Cell]:
    return [
        score["model_code"],
        score["findings"],
        score["only_findings"],
        score["confirmed"],
        score["dismissed"],
        None if score["precision"] is None else f"{score['precision']:.0%}",
        _cost_cell(score["cost_usd"], score["cost_is_partial"]),
        _cost_cell(score["cost_per_confirmed_usd"], score["cost_is_partial"]),
    ]


def _cost_cell(cost: float | None, is_partial: bool) -> Cell:
    return None if cost is None else format_usd(cost, is_partial)
