"""Asking before a config runs or uploads anything."""

import sys

import click

from thespider.client.config import Checkout
from thespider.client.errors import UsageFailure
from thespider.client.trust import consequential, is_trusted, record_trust
from thespider.wire.text import printable


def in_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def show_config(checkout: Checkout) -> None:
    import tomli_w

    shown = f"{checkout.path} asks for:\n\n{tomli_w.dumps(consequential(checkout.config))}"
    click.echo(printable(shown, keep="\n"), err=True)


def require_trust(checkout: Checkout, *, trusted_by_flag: bool = False) -> None:
    """`--trust` holds for this command only; a yes at the prompt is remembered until the config changes."""
    if trusted_by_flag or is_trusted(checkout):
        return
    show_config(checkout)
    if not (in_terminal() and click.confirm("Trust this config?", err=True)):
        raise UsageFailure(
            f"{checkout.path} is not trusted; read it, then run `thespider trust`, or pass --trust in CI",
            "untrusted_config",
        )
    record_trust(checkout)
