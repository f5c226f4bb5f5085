"""Arguments that several ledger commands take."""

from datetime import date, timedelta
from typing import Any

import click

from thespider.cli.prompts import in_terminal
from thespider.client.transport import JsonObject
from thespider.schemas.text import printable

_DAYS_AGO = {"today": 0, "yesterday": 1}


class _Day(click.ParamType[str]):
    name = "YYYY-MM-DD"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value in _DAYS_AGO:
            return (date.today() - timedelta(_DAYS_AGO[value])).isoformat()
        try:
            return date.fromisoformat(value).isoformat()
        except ValueError:
            self.fail(f"{value!r} is not a day like 2026-06-01, today or yesterday")


DAY = _Day()

id_argument = click.argument("id_", metavar="ID")
workspace_option = click.option("--workspace", metavar="SLUG", help="By default this folder's, or your saved one.")
project_option = click.option("--project", metavar="SLUG", help="Only this project's.")
from_option = click.option("--from", "first", type=DAY, help="The first day.")
to_option = click.option("--to", "last", type=DAY, help="The last day.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
offset_option = click.option("--offset", type=click.IntRange(0, 10**9), default=0, help="Skip so many.")
limit_option = click.option("--limit", type=click.IntRange(1, 200), default=20, show_default=True)


def drop_unset(**fields: object) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}


def set_or_cleared(value: Any, clear: bool, flags: str, empty: object) -> Any:
    """Return what a pair like --note and --clear-note asks for: the value, `empty`, or None if neither was given."""
    is_set = value not in (None, ())
    if is_set and clear:
        raise click.UsageError(f"give only one of {flags}")
    if is_set:
        return value
    return empty if clear else None


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not in_terminal():
        raise click.UsageError("without a terminal to ask in, this needs --yes")
    click.confirm(printable(question), err=True, abort=True)
