"""Asking before a config runs or uploads anything."""

import shlex
import sys
from pathlib import Path

import click

from thespider.client.config import Checkout, read_checkout
from thespider.client.errors import UsageFailure
from thespider.client.trust import is_trusted, record_trust, settings_needing_trust
from thespider.schemas.text import printable


def in_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def show_config(checkout: Checkout) -> None:
    import tomli_w

    shown = f"{checkout.path} asks for:\n\n{tomli_w.dumps(settings_needing_trust(checkout.config))}"
    click.echo(printable(shown, keep="\n"), err=True)


def require_trust(checkout: Checkout, *, trusted_by_flag: bool = False) -> None:
    """Go on only with a trusted config, and ask for trust in a terminal.

    `--trust` holds for this command only; a yes at the prompt is remembered until the config changes.
    """
    if trusted_by_flag or is_trusted(checkout):
        return
    show_config(checkout)
    if not (in_terminal() and click.confirm("Trust this config?", err=True)):
        raise UsageFailure(f"{checkout.path} is not trusted; read it, then {_remedy(checkout)}", "untrusted_config")
    record_trust(checkout)


def _remedy(checkout: Checkout) -> str:
    if not _is_as_saved(checkout):  # `trust` would agree to the checkout's config, and this is the base's
        return "pass --trust, or answer the question in a terminal"
    command = ["thespider", "trust", "--yes"]
    if checkout.root != Path.cwd():
        command.append(click.format_filename(checkout.root))
    remedy = f"run `{shlex.join(command)}`"
    if "trust" in click.get_current_context().params:
        remedy += ", or pass --trust in CI"
    return remedy


def _is_as_saved(checkout: Checkout) -> bool:
    try:
        saved = read_checkout(checkout.root, checkout.path)
    except (OSError, UsageFailure):
        return False
    return settings_needing_trust(saved.config) == settings_needing_trust(checkout.config)
