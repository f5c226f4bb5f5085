"""A fix in words: its commit message, its record, and the description of a pull request."""

import re
import textwrap
from collections.abc import Callable, Sequence

from thespider.agent.refine.attempts import FixAttempt
from thespider.agent.refine.branch import NOT_TESTED, TRAILER, source_trailer
from thespider.formats import markdown
from thespider.schemas.text import printable

_REGRESSION_TESTS = {
    "confirmed": "The tests pass. Its regression test fails without the fix.",
    "passes_without_fix": "The tests pass. Its regression test also passes without the fix, so it proves nothing.",
    "none": "The tests pass. It has no regression test.",
    "not_run": NOT_TESTED,
}
# What a forge acts on in a commit message: references, mentions, links, and the words that skip CI.
_ACTED_ON = re.compile(r"[#!](?=\d)|@(?=\w)|(?<=\w):(?=//)|\bGH-(?=\d)|\[(?=skip|ci |no ci|actions )|\*(?=NO_CI)", re.I)
_SUBJECT_WIDTH = 72
_MAX_LISTED = 100  # a forge cuts a description at 65,536 characters
_MAX_SPAN = 300


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def describe_checks(attempt: FixAttempt, fixer: str, format_name: Callable[[str], str] = str) -> str:
    """Say how the fix was checked. `shown` formats the name of the model that retested it."""
    own = ", which also wrote the fix" if attempt.retested_by == fixer else ""
    tests = _REGRESSION_TESTS.get(attempt.regression_test or "", "")
    return f"{tests} Retested by {format_name(attempt.retested_by or fixer)}{own}.".strip()


def commit_message(attempt: FixAttempt, fixer: str, source: str) -> str:
    """Write a fix's commit message.

    The fixer's words are indented, so that they can be neither a trailer nor the start of a patch.
    """

    def escape(text: str) -> str:
        return _ACTED_ON.sub(r"\g<0> ", one_line(text))

    subject = f"Fix: {escape(attempt.finding['canonical_title'])}"
    paragraphs = [
        subject if len(subject) <= _SUBJECT_WIDTH else f"{subject[: _SUBJECT_WIDTH - 1]}…",
        textwrap.fill(escape(attempt.summary or ""), _SUBJECT_WIDTH, initial_indent="  ", subsequent_indent="  "),
        textwrap.fill(escape(describe_checks(attempt, fixer)), _SUBJECT_WIDTH, break_on_hyphens=False),
        f"{TRAILER}: {attempt.finding['id']}\nTheSpider-Fixer: {escape(fixer)}\n{source_trailer(source)}",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def pull_request(fixed: Sequence[FixAttempt], remaining: Sequence[FixAttempt], fixer: str, degraded: bool) -> str:
    """Write the description of a pull request for the branch.

    Whoever reads the pull request may not see the project, so flaws that are still open are only counted.
    """
    noun = "finding" if len(fixed) == 1 else "findings"
    blocks = [f"Fixes for {len(fixed):,} {noun}, written by a model. Review each commit."]
    blocks += [_list_item(attempt, fixer) for attempt in fixed[:_MAX_LISTED]]
    if len(fixed) > _MAX_LISTED:
        blocks.append(f"The commits describe {len(fixed) - _MAX_LISTED:,} more.")
    untested = [attempt for attempt in fixed if not attempt.verified]
    if untested:
        blocks.append(f"Fixes that no test was run on: {len(untested):,}.")
    if remaining:
        blocks.append(f"Findings that this leaves open: {len(remaining):,}.")
    if degraded:
        blocks.append(
            "The work on this branch was cut short or partly failed, so it may not have been audited in full."
        )
    return "\n\n".join(blocks) + "\n"


def _list_item(attempt: FixAttempt, fixer: str) -> str:
    finding = attempt.finding
    title = f"{finding['canonical_severity']}: {_code_span(finding['canonical_title'])}"
    lines = [f"- **Finding {finding['id']}**, {title} ({(attempt.commit or '')[:12]})"]
    if place := finding["location"]:
        lines.append(f"  - At {markdown.citation(place['path'], place['line'])}")
    if attempt.summary:
        lines.append(f"  - {_code_span(attempt.summary)}")
    if attempt.retested_by:
        lines.append(f"  - {describe_checks(attempt, fixer, _code_span)}")
    return "\n".join(lines)


def _code_span(text: str) -> str:
    """Put a model's words in a code span, where nothing links, mentions or closes."""
    return markdown.code(textwrap.shorten(one_line(text), _MAX_SPAN, placeholder="…"))
