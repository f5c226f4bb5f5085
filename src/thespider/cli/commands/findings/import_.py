"""`thespider import`."""

import functools
import gc
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from thespider.agent.audit.wait import CampaignWaiter
from thespider.cli.context import CommandContext, profile_option, with_context
from thespider.cli.options import FAIL_ON_HELP, severities_option, trust_option
from thespider.cli.output.findings_table import find_paths_root
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Cell, Column, Styled, print_table
from thespider.cli.output.verdict import print_verdict_warnings, verdict_document, verdict_exit
from thespider.cli.prompts import require_trust
from thespider.client.config import find_checkout
from thespider.client.errors import Exit, UsageFailure
from thespider.client.worktrees import checked_out_branch
from thespider.schemas.counts import counted
from thespider.schemas.enums import Profile
from thespider.schemas.text import storable

if TYPE_CHECKING:
    from thespider.schemas.plans import ImportedFile
    from thespider.schemas.reports import Report

MAX_FILES = 1000
_COLUMNS = (
    Column("FILE"),
    Column("MODEL", shrinks=True),
    Column("REPORTS", right=True),
    Column("SKIPPED", right=True),
    Column("RESULT"),
)


class FileSummary(Struct):
    file: str
    model_code: str
    reports: int
    skipped: int
    failure: str | None


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="[NAME=]FILE...", type=click.Path(readable=False))
@click.option("--complete", is_flag=True, help="The tools covered the whole repository: close what they no longer see.")
@click.option("--branch", metavar="NAME", help="The branch that was scanned. By default, the project's default branch.")
@click.option("--commit", metavar="SHA", help="The commit that was scanned.")
@severities_option("--fail-on", default="off", help=FAIL_ON_HELP)
@trust_option
@profile_option
@with_context("import")
def command(
    context: CommandContext,
    sources: tuple[str, ...],
    complete: bool,
    branch: str | None,
    commit: str | None,
    fail_on: tuple[str, ...],
    trust: bool,
    profile: Profile | None,
) -> None:
    """Add other tools' results to the findings.

    Reads SARIF 2.1.0, the JSON of Semgrep, gitleaks and osv-scanner, and TheSpider exports, of up to 256 MiB; `-` is
    standard input. NAME is the model code, by default the tool's name. If one file cannot be read, nothing is stored.
    Exits 4 if a log says that its tool failed. A folder with no project gets one, as with `run`.

    \b
    Examples:
      thespider import codeql.sarif semgrep.json
      thespider import strict=a.sarif default=b.sarif --complete
      semgrep scan --json | thespider import -
    """
    from thespider.agent.tracking.imported_locations import describe_code
    from thespider.schemas.claims import MAX_REPORTS
    from thespider.schemas.plans import Import

    if len(sources) > MAX_FILES:
        raise click.UsageError(f"at most {MAX_FILES} files can be imported at once")
    if checkout := find_checkout(Path.cwd()):
        require_trust(checkout, trusted_by_flag=trust)
    root = checkout.root if checkout else find_paths_root(Path.cwd())
    gc.disable()  # a large log is millions of objects, none of them garbage
    named = [_split_source(source) for source in sources]
    top = find_paths_root(root)
    files = [_read_file(name, path, top, complete) for name, path in named]
    _rebase_paths(top, files)
    summaries = [_summarize(path, file) for (_, path), file in zip(named, files, strict=True)]
    count = sum(summary.reports for summary in summaries)
    if count > MAX_REPORTS:
        message = f"an import holds at most {MAX_REPORTS:,} reports, and this has {count:,}; import it in parts"
        raise UsageFailure(message, "invalid_file")
    for (_, path), file in zip(named, files, strict=True):
        citations = [report.files[0] for report in file.reports if report.files and not report.advisory]
        describe_code(top, [cited for cited in citations if not cited.commit], _scan_time(path, top, branch))

    if not checkout:
        from thespider.cli.commands.first_run import set_up_in_home

        checkout = set_up_in_home(context, root)
        print_stderr(f"Set up {root} as the project {checkout.config.project}")
    context.open_project(checkout, create_local_account=True)
    profile = context.resolve_profile(profile)
    upload = Import(profile=profile, branch=branch or None, commit=commit or None, complete=complete, files=files)
    campaign = context.api.campaigns.create_import(context.project_id, upload)
    waiter = CampaignWaiter(context.api, context.project_id, campaign, print_stderr)
    for summary in summaries:
        if summary.failure:
            print_stderr(f"warning: {summary.file}: {summary.failure}")
    verdict = waiter.verdict(waiter.wait(), fail_on)
    print_verdict_warnings(verdict)
    exit_code, message = verdict_exit(verdict)

    if not context.as_json:
        print_table(_COLUMNS, map(_summary_row, summaries))
        print_stderr(f"Imported {counted(count, 'report')}; see `thespider findings list --campaign {campaign['id']}`")
        if exit_code not in (Exit.CLEAN, Exit.DEGRADED):
            click.echo(message, err=True)
    context.finish(verdict_document(verdict) | {"files": summaries}, exit_code, message)


def _split_source(source: str) -> tuple[str | None, str]:
    name, _, path = source.partition("=")
    return (name, path) if name and path and not os.path.lexists(source) else (None, source)


def _scan_time(path: str, top: Path, branch: str | None) -> float | None:
    """Return when the log was written, or None if it is of another branch than the checkout has."""
    if branch and checked_out_branch(top) not in (None, branch):
        return None
    if path == "-" or not Path(path).is_file():
        return time.time()
    return Path(path).stat().st_mtime


def _read_file(name: str | None, path: str, root: Path, complete: bool) -> "ImportedFile":
    from thespider.formats.importers.read import MAX_IMPORT_BYTES, InvalidFile, read_import

    @functools.cache
    def has_file(cited: str) -> bool:
        places = () if cited.startswith("/") else (root / cited, Path.cwd() / cited)
        return any(map(os.path.isfile, places))  # unlike Path.is_file, it takes a name that is too long

    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_IMPORT_BYTES:
                raise InvalidFile(f"it is larger than the limit of {MAX_IMPORT_BYTES >> 20} MiB")
            return read_import(file.read(MAX_IMPORT_BYTES + 1), name, str(root), complete=complete, has_file=has_file)
    except (OSError, InvalidFile) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageFailure(f"cannot import {path}: {cause}; nothing was stored", "invalid_file") from error


def _rebase_paths(top: Path, files: "list[ImportedFile]") -> None:
    """Make cited paths start at `top`. A tool that ran in the working folder wrote its paths from there."""
    here = Path.cwd()

    @functools.cache
    def from_top(path: str) -> str:
        is_from_here = not path.startswith("/") and os.path.lexists(here / path)
        return storable(os.path.relpath(here / path, top)) if is_from_here and not os.path.lexists(top / path) else path

    if here == top:
        return
    for report in _all_reports(files):
        for citation in report.files:
            citation.path = from_top(citation.path)


def _all_reports(files: "list[ImportedFile]") -> "Iterator[Report]":
    for file in files:
        yield from file.reports


def _summarize(path: str, file: "ImportedFile") -> FileSummary:
    reports = len(file.reports) + sum(len(finding.reports) for finding in file.findings)
    return FileSummary(storable(path), file.model_code, reports, file.skipped, file.failure)


def _summary_row(summary: FileSummary) -> list[Cell]:
    result = Styled("tool failed", "red") if summary.failure else Styled("ok", "green")
    return [summary.file, summary.model_code, summary.reports, summary.skipped, result]
