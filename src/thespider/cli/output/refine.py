"""What `refine` prints and exits with."""

import shlex
from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

import click
import msgspec

from thespider.agent.refine.attempts import FixAttempt, Round
from thespider.agent.refine.messages import one_line
from thespider.agent.refine.service import RefineResult
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import describe_cost, print_rows
from thespider.cli.output.json_documents import list_record
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Cell, Column, Styled, paint, print_table
from thespider.cli.output.verdict import warn_of_graver
from thespider.client.errors import Exit
from thespider.client.transport import JsonObject
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

_SHOWN_TEST_LINES = 20
_COLUMNS = (
    Column("ID", right=True),
    Column("SEVERITY"),
    Column("OUTCOME"),
    Column("FINDING", shrinks=True),
    Column("RESULT", shrinks=True),
)


def print_attempt(attempt: FixAttempt) -> None:
    print_stderr(f"  finding {attempt.finding['id']}: {_outcome_in_words(attempt)}: {_describe_result(attempt):.300}")


def finish_refine(context: CommandContext, result: RefineResult, fail_on: Sequence[str], test: str | None) -> NoReturn:
    if result.failing_tests:
        last_lines = "\n".join(result.failing_tests.split("\n")[-_SHOWN_TEST_LINES:])
        click.echo(printable(last_lines, keep="\n\t"), err=True)
    for problem in result.problems:
        print_stderr(f"warning: {problem}")
    branch_name = result.branch.name if result.branch.exists() else None
    document = {
        "reason": result.reason,
        "degraded": bool(result.problems),
        "stopped_by": result.obstacle,
        "branch": branch_name,
        "base": {"branch": result.branch.source, "commit": result.branch.head},
        "fixer": result.fixer_code,
        "fail_on": list(fail_on),
        "tests": {"command": test, "failure_before": result.failing_tests},
        "rounds": [_round_record(fix_round) for fix_round in result.rounds],
        "fixed": [_finding_record(attempt) for attempt in result.fixed],
        "remaining": [_finding_record(attempt) for attempt in result.remaining],
        "summary": result.summary,
        "usage": result.usage,
    }
    if not context.as_json:
        _print_summary(result, branch_name)
        _print_next_steps(result, branch_name)

    if result.reason == "interrupted":
        context.finish(document, Exit.INTERRUPTED, "interrupted; `thespider refine` goes on from here")
    if result.reason == "timeout":
        context.finish(document, Exit.TIMEOUT, "timed out; `thespider refine` goes on from here")
    warn_of_graver(fail_on, Counter(attempt.finding["canonical_severity"] for attempt in result.remaining))
    if result.problems:
        context.finish(document, Exit.DEGRADED, result.problems[0])
    unverified = [attempt for attempt in result.fixed + result.remaining if not attempt.verified]
    severe = [attempt for attempt in unverified if attempt.finding["canonical_severity"] in fail_on]
    if severe:
        message = f"no verified fix for {counted(len(severe), 'finding')} at {','.join(fail_on)}"
        context.finish(document, Exit.FINDINGS, message if test else f"{message}; only --test verifies a fix")
    context.finish(document)


def _round_record(fix_round: Round) -> JsonObject:
    return {
        "number": fix_round.number,
        "campaign_id": fix_round.campaign_id,
        "attempts": [_attempt_record(attempt) for attempt in fix_round.attempts],
        "recheck_campaign_id": fix_round.recheck_campaign_id,
        "new_findings": fix_round.new_findings,
    }


def _attempt_record(attempt: FixAttempt) -> JsonObject:
    return {
        "finding_id": attempt.finding["id"],
        "outcome": attempt.outcome,
        "cause": attempt.cause,
        "failure": attempt.failure,
        "commit": attempt.commit,
        "files": attempt.files,
        "summary": attempt.summary,
        "regression_test": attempt.regression_test,
        "retested_by": attempt.retested_by,
        "test_output": attempt.test_output,
        "verified": attempt.verified,
    }


def _finding_record(attempt: FixAttempt) -> JsonObject:
    return msgspec.structs.asdict(list_record(attempt.finding)) | _attempt_record(attempt)


def _outcome_in_words(attempt: FixAttempt) -> str:
    return attempt.outcome.replace("_", " ")


def _describe_result(attempt: FixAttempt) -> str:
    if attempt.outcome != "fixed":
        text = attempt.cause or ""
        if attempt.outcome == "unchanged" and attempt.summary:
            text += f" ({attempt.summary})"
        return one_line(text)
    commit = str(attempt.commit)[:7]
    if not attempt.verified:
        return f"{commit}, not tested"
    if attempt.regression_test == "confirmed":
        return f"{commit}, with a regression test"
    if attempt.regression_test == "passes_without_fix":
        return f"{commit}, with a test that passes without it"
    return commit


def _table_row(attempt: FixAttempt) -> tuple[Cell, ...]:
    return (
        attempt.finding["id"],
        attempt.finding["canonical_severity"],
        Styled(_outcome_in_words(attempt), "green" if attempt.verified else "yellow"),
        attempt.finding["canonical_title"],
        _describe_result(attempt) or None,
    )


def _print_summary(result: RefineResult, branch_name: str | None) -> None:
    attempts = result.fixed + result.remaining
    click.echo(err=True)
    if attempts:
        print_table(_COLUMNS, [_table_row(attempt) for attempt in attempts])
        click.echo()
    untested = [attempt for attempt in result.fixed if not attempt.verified]
    caveat = f" ({len(untested):,} not tested)" if untested else ""
    counts = f"{len(result.fixed):,} fixed{caveat}, {len(result.remaining):,} remaining"
    if not attempts and result.reason != "terminal":
        counts = "not known yet"
    rows = [
        ("Findings", counts, "bold"),
        ("Branch", f"{branch_name}, from {result.branch.source}" if branch_name else "none was made", "bold"),
    ]
    if cost := describe_cost(result.usage):
        rows.append(("Cost", cost, "bold"))
    print_rows(rows)


def _print_next_steps(result: RefineResult, branch_name: str | None) -> None:
    steps = []
    if result.reason != "terminal":
        steps.append("thespider refine  (with the same flags, to go on)")
    if branch_name and result.summary_path:
        branch = shlex.quote(branch_name)
        description = shlex.quote(str(result.summary_path))
        steps.append(f"git log -p HEAD..{branch}")
        steps.append(f"git merge {branch}")
        steps.append(f"git push origin {branch} && gh pr create -H {branch} -t 'Fix findings' -F {description}")
    if steps:
        click.echo(f"\n{paint('Next', 'bold')}")
    for step in steps:
        click.echo(f"  {printable(step)}")
