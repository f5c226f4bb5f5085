"""Kinds of argument that several commands take. What they refuse exits 2, before the command runs."""

import math
from typing import Any

import click

from thespider.wire.vocabulary import SEVERITIES

ID = click.IntRange(1, 2**63 - 1)
ID.name = "id"


class Severities(click.ParamType[tuple[str, ...]]):
    """A comma-separated list, as a tuple in the order given. With `off`, that word is the empty tuple."""

    name = "csv"

    def __init__(self, *, off: bool = False) -> None:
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


class Number(click.FloatRange):
    """click's own range lets `nan` through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value!r} is not a number")
        return number


SECONDS = Number(0, 10**8)
