"""Kinds of argument that several commands take. What they refuse exits 2, before the command runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from thespider.schemas.enums import SEVERITIES

Command = TypeVar("Command", bound=Callable[..., Any])


class _Id(click.ParamType[int]):
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = str(value).strip().removeprefix("#")
        if not (digits.isdecimal() and len(digits) < 20 and 0 < int(digits) < 2**63):
            self.fail(f"{value!r} is not an id, which is a whole number from 1")
        return int(digits)


class Number(click.ParamType[float]):
    """Unlike click's own range, it refuses `nan`."""

    name = "number"

    def __init__(self, low: int, high: int) -> None:
        self.low, self.high = low, high

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = click.FLOAT.convert(value, param, ctx)
        if not self.low <= number <= self.high:
            self.fail(f"{value!r} is not a number from {self.low} to {self.high}")
        return number


class _Duration(click.ParamType[int]):
    """In minutes."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from thespider.schemas.durations import parse_duration

        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(str(error))


class _Severities(click.ParamType[tuple[str, ...]]):
    """A comma-separated list, as a tuple in the order given. With `off`, that word is the empty tuple."""

    name = "csv"

    def __init__(self, *, off: bool) -> None:
        self.off = off

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, ...]:
        if isinstance(value, tuple):
            return value
        words = tuple(dict.fromkeys(word.strip().lower() for word in str(value).split(",")))
        if self.off and words == ("off",):
            return ()
        for word in words:
            if word not in SEVERITIES:
                self.fail(f"{word!r} is not one of {', '.join(SEVERITIES)}" + ("; or give `off` alone" * self.off))
        return words

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[click.shell_completion.CompletionItem]":
        from click.shell_completion import CompletionItem

        before, comma, last = incomplete.rpartition(",")
        words = [word for word in SEVERITIES if word not in before.split(",")] + ["off"] * (self.off and not comma)
        return [CompletionItem(before + comma + word) for word in words if word.startswith(last)]


def severities_option(flag: str, *, help: str, default: str | None = None) -> Callable[[Command], Command]:
    """A list of severities, to which a repeated flag adds. One that has a default also takes `off`."""
    return click.option(
        flag,
        type=_Severities(off=default is not None),
        multiple=True,
        default=[default] if default else [],
        show_default=default is not None,
        callback=lambda click_context, parameter, lists: tuple(
            dict.fromkeys(word for words in lists for word in words)
        ),
        help=help,
    )


ID = _Id()
SECONDS = Number(0, 10**8)
DOLLARS = Number(0, 10**9)
DURATION = _Duration()
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)

DEFAULT_BUDGET_USD = 20

budget_option = click.option(
    "--budget-usd",
    type=DOLLARS,
    default=DEFAULT_BUDGET_USD,
    show_default=True,
    metavar="DOLLARS",
    help="Start no call past this.",
)
timeout_option = click.option(
    "--timeout", type=SECONDS, default=0, metavar="SECS", help="Stop and exit 3 after this long."
)
trust_option = click.option(
    "--trust", is_flag=True, help="Accept the checkout's config without asking, for this command only."
)
spend_option = click.option("--yes", "-y", is_flag=True, help="Do not ask before spending.")
