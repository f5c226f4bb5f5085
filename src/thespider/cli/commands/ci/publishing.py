"""Handing the gate's answer to a CI system."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from thespider.cli.commands.ci import forges, reports
from thespider.cli.commands.ci.comments import leave_comment
from thespider.client.errors import Exit
from thespider.client.home import write_private
from thespider.client.logins import environment_login
from thespider.schemas.gate import Gate
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.cli.output.gate import Outputs

MAX_ANNOTATIONS = 10  # of one level; GitHub shows no more for a step


def publish(gate: Gate, headline: str, exit_code: Exit, outputs: "Outputs") -> None:
    campaign = gate["campaign"]
    linked = environment_login() is not None or urlsplit(campaign["web_url"]).hostname != "127.0.0.1"
    complete = exit_code in (Exit.CLEAN, Exit.FINDINGS) and not campaign["failed"]
    if outputs.sarif:
        _write(outputs.sarif, reports.sarif(gate, linked=linked, complete=complete))
    if outputs.code_quality:
        _write(outputs.code_quality, reports.code_quality(gate))
    if not outputs.publish:
        return
    text = reports.summary(gate, headline, linked=linked)
    if forges.on_github():
        _annotate(gate, None if complete else headline)
        _append("GITHUB_STEP_SUMMARY", text)
        sarif = outputs.sarif.absolute() if outputs.sarif else ""
        _append("GITHUB_OUTPUT", f"campaign={campaign['id']}\nnew={gate['new'] or 0}\nsarif={sarif}\n")
    if outputs.comment and (request := forges.pull_request()):
        if campaign["base_commit"] is None:
            why_not: str | None = "the campaign has no base, so its findings are not only this request's"
        else:
            why_not = leave_comment(request, campaign, text, passed=not exit_code)
        if why_not:
            click.echo(f"warning: no comment was left: {why_not}", err=True)


def _write(path: Path, text: str) -> None:
    """A checkout may hold a symlink of that name, so the file is replaced and not written through."""
    write_private(path, text.encode())
    path.chmod(0o644)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)


def _annotate(gate: Gate, incomplete: str | None) -> None:
    if incomplete:
        _command("error", incomplete, title="TheSpider")
    errors = MAX_ANNOTATIONS - bool(incomplete)
    for position, finding in enumerate(gate["findings"][: errors + MAX_ANNOTATIONS]):
        place = {"file": finding["path"], "line": finding["line"] or 1} if finding["path"] else {}
        level = "error" if position < errors else "warning"
        _command(level, finding["title"], **place, title=f"New {finding['severity']} finding {finding['id']}")


def _command(name: str, message: str = "", **properties: object) -> None:
    """A workflow command. The runner also reads them on stderr, which keeps stdout to the JSON document."""

    def escaped(text: object) -> str:
        return printable(str(text)).replace("%", "%25")

    listed = ",".join(
        f"{key}={escaped(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    click.echo(f"::{name}{' ' * bool(listed)}{listed}::{escaped(message)}", err=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """While stderr carries file names and runners' messages, GitHub obeys no workflow command in it."""
    token = secrets.token_hex(16) if forges.on_github() else None
    if token:
        _command("stop-commands", token)
    try:
        yield
    finally:
        if token:
            click.echo(f"\n::{token}::", err=True)
