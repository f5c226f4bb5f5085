"""A campaign in words: its revision, what was and was not reviewed, and what it cost."""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from thespider.agent.audit.skips import describe_skips
from thespider.cli.output.tables import paint, terminal_width
from thespider.schemas.counts import counted
from thespider.schemas.money import format_usd
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign, CoverageReport, Slice, Spend

LABEL_WIDTH = 14
NARROWEST_TEXT = 30
NAMED_PATHS = 3
NAMED_SUFFIXES = 4
NAMED_CAUSES = 5
SHOWN_CAUSE = 500  # characters

Row = tuple[str, str, str]  # a label, its text, and the label's style


def describe_revision(branch: str | None, commit: str | None, dirty: bool) -> str:
    if not commit:
        return "the files as they are"
    text = f"{branch or 'commit'} at {commit[:7]}"
    return f"{text} with uncommitted edits" if dirty else text


def abbreviate_paths(paths: Sequence[str]) -> str:
    named = ", ".join(paths[:NAMED_PATHS])
    rest = len(paths) - NAMED_PATHS
    return f"{named} and {rest:,} more" if rest > 0 else named


def print_rows(rows: Iterable[Row]) -> None:
    """Print texts beside their labels. In a terminal, long ones wrap."""
    width = terminal_width()
    line_break = "\n" + " " * LABEL_WIDTH
    for label, text, style in rows:
        lines = [printable(text)]
        if width:
            room = max(width - LABEL_WIDTH, NARROWEST_TEXT)
            lines = textwrap.wrap(lines[0], room, break_long_words=False, break_on_hyphens=False)
        sys.stdout.write(paint(f"{label} ".ljust(LABEL_WIDTH), style) + line_break.join(lines) + "\n")


def coverage_rows(coverage: "CoverageReport", slices: Sequence["Slice"]) -> Iterator[Row]:
    missed = sum(len(paths) for kind, paths in coverage["failed"].items() if kind != "no_reviewer")
    reviewers = sorted({part["model_code"] for part in slices if _has_reviewed(part, missed)})
    reviewed = counted(coverage["reviewed"], "file")
    if reviewers:
        reviewed += f", by {', '.join(reviewers)}"
    yield "Reviewed", reviewed, "bold"

    failed = {path for paths in coverage["failed"].values() for path in paths}
    secrets_only = [path for path in coverage["secrets_only"] if path not in failed]
    if secrets_only and not coverage["pending"]:
        yield "", f"{len(secrets_only):,} of them had only the secret scan: {_describe_kinds(secrets_only)}", ""
    if not_for_models := coverage.get("not_for_models"):
        yield "", f"Left to the scanners: {describe_skips(not_for_models)}", ""
    if coverage["pending"]:
        yield "Still to do", counted(coverage["pending"], "file"), "bold yellow"
    gaps = [*_describe_failed(coverage), *_list_causes(slices)[:NAMED_CAUSES], *_describe_unassigned(coverage)]
    for position, text in enumerate(gaps):
        yield "Not reviewed" if position == 0 else "", text, "bold yellow"
    if coverage["skipped"]:
        yield "Skipped", describe_skips(coverage["skipped"]), "bold"


def list_gaps(coverage: "CoverageReport") -> list[tuple[str | None, str, list[str]]]:
    """List who missed which files, and why. Others may have reviewed them. An older server names nobody."""
    missed_by = coverage.get("missed_by", {})
    unnamed = [
        (None, kind, paths) for kind, paths in coverage["failed"].items() if kind == "no_reviewer" or not missed_by
    ]
    named = [(reviewer, kind, paths) for reviewer, kinds in missed_by.items() for kind, paths in kinds.items()]
    return [*unnamed, *named]


def cost_rows(campaign: "Campaign") -> Iterator[Row]:
    usage = campaign["usage"]
    parts = []
    if usage["input_tokens"] is not None and usage["output_tokens"] is not None:
        read = usage["input_tokens"] + (usage["cache_read_tokens"] or 0) + (usage["cache_write_tokens"] or 0)
        parts.append(f"{read:,} tokens in, {usage['output_tokens']:,} out")
    if campaign["reused"]:
        parts.append(f"{campaign['reused']:,} of {counted(campaign['slice_count'], 'slice')} reused")
    if usage["charged_usd"] or usage["output_tokens"]:
        cost = format_usd(usage["cost_usd"])
        if usage["cost_usd"] is None:
            cost = f"unknown, counted as {format_usd(usage['charged_usd'])}"
        yield "Cost", "; ".join([cost, *parts]), "bold"
    elif parts:
        yield "Cost", "; ".join(["nothing", *parts]), "bold"


def describe_cost(usage: "Spend") -> str | None:
    """Return what a command's calls to models cost, or None if they were free."""
    if not usage["charged_usd"]:
        return None
    cost = format_usd(usage["charged_usd"])
    return f"about {cost}" if usage["cost_usd"] is None else cost


def _has_reviewed(part: "Slice", missed: int) -> bool:
    """Whether a slice reviewed any file. One that failed surely has if it holds more files than were missed."""
    if part["status"] == "failed":
        return part["failure"] != "no_reviewer" and not part["at_base"] and part["files"] > missed
    return part["status"] == "completed"


def list_unassigned(coverage: "CoverageReport") -> list[str]:
    """List the source that had no reviewer, less what was skipped, which no reviewer would get."""
    skipped = {path for paths in coverage["skipped"].values() for path in paths}
    return [path for path in coverage["failed"].get("no_reviewer", ()) if path not in skipped]


def _describe_failed(coverage: "CoverageReport") -> Iterator[str]:
    for reviewer, kind, paths in list_gaps(coverage):
        if kind != "no_reviewer":
            by = f"by {reviewer}: " if reviewer else ""
            yield f"{by}{counted(len(paths), 'file')} ({kind}): {abbreviate_paths(paths)}"


def _describe_unassigned(coverage: "CoverageReport") -> Iterator[str]:
    if paths := list_unassigned(coverage):
        scanned = " beyond the secret scan" if set(paths) <= set(coverage["secrets_only"]) else ""
        yield f"{counted(len(paths), 'source file')} had no reviewer{scanned}: {abbreviate_paths(paths)}"
    failed = set(coverage["failed"].get("no_reviewer", ()))
    for reason, skipped in coverage["skipped"].items():
        if paths := [path for path in skipped if path in failed]:
            yield f"{counted(len(paths), 'source file')} ({reason}): {abbreviate_paths(paths)}"


def _list_causes(slices: Sequence["Slice"]) -> list[str]:
    causes = []
    for part in slices:
        if part["status"] == "failed" and part["failure"] != "no_reviewer":
            who = f"{part['model_code']} at the merge base" if part["at_base"] else part["model_code"]
            cause = str(part["message"] or part["failure"])[:SHOWN_CAUSE]
            causes.append(f"  {cause}" if cause.startswith(f"{who} ") else f"  {who}: {cause}")
    return list(dict.fromkeys(causes))


def _describe_kinds(paths: Sequence[str]) -> str:
    """Name a few paths, or count many by their suffixes."""
    if len(paths) <= NAMED_PATHS:
        return abbreviate_paths(paths)
    names = [path.rpartition("/")[2] for path in paths]
    suffixes = Counter(name[name.rfind(".") :] for name in names if "." in name[1:])
    counts = suffixes.most_common(NAMED_SUFFIXES)
    counts.append(("other", len(paths) - sum(count for _, count in counts)))
    return ", ".join(f"{count:,} {kind}" for kind, count in counts if count)
