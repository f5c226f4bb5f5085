"""What `refine` prints, and the payload and exit code that it ends with."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import click
from msgspec.structs import asdict

from thespider.agent.refine.attempts import FixAttempt
from thespider.agent.refine.loop import Loop
from thespider.agent.refine.messages import one_line, pull_request
from thespider.agent.workdirs import project_folder
from thespider.cli.context import CommandContext
from thespider.cli.output.campaign import print_rows
from thespider.cli.output.json_documents import list_record
from thespider.cli.output.streams import print_stderr
from thespider.cli.output.tables import Column, Styled, paint, print_table
from thespider.cli.paid_checks import cost_in_words
from thespider.cli.verdict import Reason, warn_of_graver
from thespider.client.errors import Exit
from thespider.client.home import write_private
from thespider.client.transport import JsonObject
from thespider.schemas.campaigns import Campaign
from thespider.schemas.counts import counted
from thespider.schemas.text import printable

_ATTEMPT_KEYS = ("outcome", "cause", "failure", "commit", "files", "summary", "regression_test", "retested_by")
_OBSTACLES = {
    "failing_tests": "the tests fail before any fix, so no fix can be verified",
    "budget": "the budget is spent",
    "model_unavailable": "a model's login or quota was refused",
}
_SHOWN_TEST_LINES = 20


def tell_of(attempt: FixAttempt) -> None:
    print_stderr(f"  finding {attempt.finding['id']}: {_words(attempt.outcome)}: {_result(attempt):.300}")


def conclude(
    context: CommandContext,
    loop: Loop,
    reason: Reason,
    audits: Sequence[Campaign],
    fail_on: Sequence[str],
    test: str | None,
) -> NoReturn:
    fixed, remaining, branch = loop.fixed, loop.remaining, loop.branch
    troubles = _troubles(loop, audits)
    if loop.failing_tests:
        click.echo(printable("\n".join(loop.failing_tests.split("\n")[-_SHOWN_TEST_LINES:]), keep="\n\t"), err=True)
    for trouble in troubles:
        print_stderr(f"warning: {trouble}")
    summary = saved = None
    if fixed:
        summary = pull_request(fixed, remaining, loop.fixer.model.code, bool(troubles) or reason != "terminal")
        name = hashlib.sha256(branch.name.encode()).hexdigest()[:12]
        write_private(saved := project_folder(context.project["uid"], "fixes") / f"{name}.md", summary.encode())
    payload = {
        "reason": reason,
        "degraded": bool(troubles),
        "stopped_by": loop.obstacle,
        "branch": branch.name if branch.exists() else None,
        "base": {"branch": branch.source, "commit": branch.head},
        "fixer": loop.fixer.model.code,
        "fail_on": list(fail_on),
        "tests": {"command": test, "failure_before": loop.failing_tests},
        "rounds": [asdict(one) | {"attempts": list(map(_attempt_record, one.attempts))} for one in loop.rounds],
        "fixed": list(map(_finding_record, fixed)),
        "remaining": list(map(_finding_record, remaining)),
        "summary": summary,
        "usage": loop.calls.usage,
    }
    if not context.as_json:
        _print(loop, payload, saved)
    if reason == "interrupted":
        context.finish(payload, Exit.INTERRUPTED, "interrupted; `thespider refine` goes on from here")
    if reason == "timeout":
        context.finish(payload, Exit.TIMEOUT, "timed out; `thespider refine` goes on from here")
    warn_of_graver(fail_on, Counter(attempt.finding["canonical_severity"] for attempt in remaining))
    if troubles:
        context.finish(payload, Exit.DEGRADED, troubles[0])
    unverified = [attempt for attempt in (*fixed, *remaining) if not attempt.verified]
    if severe := sum(attempt.finding["canonical_severity"] in fail_on for attempt in unverified):
        message = f"no verified fix for {counted(severe, 'finding')} at {','.join(fail_on)}"
        context.finish(payload, Exit.FINDINGS, message if test else f"{message}; only --test verifies a fix")
    context.finish(payload)


def _troubles(loop: Loop, audits: Sequence[Campaign]) -> list[str]:
    troubles = [_OBSTACLES[loop.obstacle]] if loop.obstacle else []
    if failed := sum(attempt.outcome == "failed" for attempt in loop.remaining):
        troubles.append(f"the fixer or the retest failed on {counted(failed, 'finding')}")
    return troubles + [
        f"{counted(audit['failed'], 'slice')} failed; `thespider campaigns show {audit['id']}` says why"
        for audit in audits
        if audit["failed"]
    ]


def _attempt_record(attempt: FixAttempt) -> JsonObject:
    told = {key: getattr(attempt, key) for key in (*_ATTEMPT_KEYS, "test_output", "verified")}
    return {"finding_id": attempt.finding["id"]} | told


def _finding_record(attempt: FixAttempt) -> JsonObject:
    return asdict(list_record(attempt.finding)) | _attempt_record(attempt)


def _words(outcome: str) -> str:
    return outcome.replace("_", " ")


def _result(attempt: FixAttempt) -> str:
    if attempt.outcome != "fixed":
        said = f" ({attempt.summary})" if attempt.outcome == "unchanged" and attempt.summary else ""
        return one_line((attempt.cause or "") + said)
    if not attempt.verified:
        return f"{attempt.commit!s:.7}, not tested"
    proofs = {"confirmed": ", with a regression test", "passes_without_fix": ", with a test that passes without it"}
    return f"{attempt.commit!s:.7}{proofs.get(attempt.regression_test or '', '')}"


def _print(loop: Loop, payload: dict[str, Any], summary: Path | None) -> None:
    fixed, remaining, name = loop.fixed, loop.remaining, payload["branch"]
    click.echo(err=True)
    if fixed or remaining:
        titles = ("SEVERITY", "OUTCOME", "FINDING", "RESULT")
        print_table(
            (Column("ID", right=True), *(Column(title, shrinks=title in titles[2:]) for title in titles)),
            (
                (
                    one.finding["id"],
                    one.finding["canonical_severity"],
                    Styled(_words(one.outcome), "green" if one.verified else "yellow"),
                    one.finding["canonical_title"],
                    _result(one) or None,
                )
                for one in (*fixed, *remaining)
            ),
        )
        click.echo()
    untested = sum(not attempt.verified for attempt in fixed)
    caveat = f" ({untested:,} not tested)" if untested else ""
    counts = f"{len(fixed):,} fixed{caveat}, {len(remaining):,} remaining"
    rows = [("Findings", counts if fixed or remaining or payload["reason"] == "terminal" else "not known yet", "bold")]
    rows += [("Branch", f"{name}, from {loop.branch.source}" if name else "none was made", "bold")]
    print_rows(rows + [("Cost", cost, "bold") for cost in filter(None, [cost_in_words(loop.calls)])])
    steps = ["thespider refine  (with the same flags, to go on)"] * (payload["reason"] != "terminal")
    if name and summary:
        quoted = shlex.quote(name)
        steps += [f"git log -p HEAD..{quoted}", f"git merge {quoted}"]
        steps += [
            f"git push origin {quoted} && gh pr create -H {quoted} -t 'Fix findings' -F {shlex.quote(str(summary))}"
        ]
    if steps:
        click.echo("\n  ".join([f"\n{paint('Next', 'bold')}", *map(printable, steps)]))
