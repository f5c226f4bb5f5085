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
_LISTED = 100  # a forge cuts a description at 65,536 characters
_SHORT = 300


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def evidence(attempt: FixAttempt, fixer: str, shown: Callable[[str], str] = str) -> str:
    own = ", which also wrote the fix" * (attempt.retested_by == fixer)
    tests = _REGRESSION_TESTS.get(attempt.regression_test or "", "")
    return f"{tests} Retested by {shown(attempt.retested_by or fixer)}{own}.".strip()


def commit_message(attempt: FixAttempt, fixer: str, source: str) -> str:
    """The fixer's words are indented, so that they can be neither a trailer nor the start of a patch."""

    def inert(text: str) -> str:
        return _ACTED_ON.sub(r"\g<0> ", one_line(text))

    subject = f"Fix: {inert(attempt.finding['canonical_title'])}"
    paragraphs = [
        subject if len(subject) <= _SUBJECT_WIDTH else f"{subject[: _SUBJECT_WIDTH - 1]}…",
        textwrap.fill(inert(attempt.summary or ""), _SUBJECT_WIDTH, initial_indent="  ", subsequent_indent="  "),
        textwrap.fill(inert(evidence(attempt, fixer)), _SUBJECT_WIDTH, break_on_hyphens=False),
        f"{TRAILER}: {attempt.finding['id']}\nTheSpider-Fixer: {inert(fixer)}\n{source_trailer(source)}",
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def pull_request(fixed: Sequence[FixAttempt], remaining: Sequence[FixAttempt], fixer: str, degraded: bool) -> str:
    """Models' words stand in code spans, where nothing links, mentions or closes.

    Whoever reads the pull request may not see the project, so flaws that are still open are only counted.
    """

    def span(text: str) -> str:
        return markdown.code(textwrap.shorten(one_line(text), _SHORT, placeholder="…"))

    blocks = [f"Fixes for {len(fixed):,} finding{'s' * (len(fixed) != 1)}, written by a model. Review each commit."]
    for attempt in fixed[:_LISTED]:
        finding, place = attempt.finding, attempt.finding["location"]
        title = f"{finding['canonical_severity']}: {span(finding['canonical_title'])}"
        lines = [f"- **Finding {finding['id']}**, {title} ({(attempt.commit or '')[:12]})"]
        if place:
            lines.append(f"  - At {markdown.citation(place['path'], place['line'])}")
        if attempt.summary:
            lines.append(f"  - {span(attempt.summary)}")
        if attempt.retested_by:
            lines.append(f"  - {evidence(attempt, fixer, span)}")
        blocks.append("\n".join(lines))
    if len(fixed) > _LISTED:
        blocks.append(f"The commits describe {len(fixed) - _LISTED:,} more.")
    if untested := sum(not attempt.verified for attempt in fixed):
        blocks.append(f"Fixes that no test was run on: {untested:,}.")
    if remaining:
        blocks.append(f"Findings that this leaves open: {len(remaining):,}.")
    if degraded:
        blocks.append(
            "The work on this branch was cut short or partly failed, so it may not have been audited in full."
        )
    return "\n\n".join(blocks) + "\n"
