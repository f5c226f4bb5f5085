"""A campaign in words: what it pinned, what was and was not reviewed, and what it cost."""

import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from thespider.cli.output.tables import paint, terminal_width
from thespider.schemas.counts import counted
from thespider.schemas.money import format_usd
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.campaigns import Campaign, CoverageReport, Slice

LABEL_WIDTH = 14
NAMED_PATHS = 3
NAMED_CAUSES = 5

Row = tuple[str, str, str]  # a label, its text, and the label's style


def describe_revision(branch: str | None, commit: str | None, dirty: bool) -> str:
    if not commit:
        return "the files as they are"
    return f"{branch or 'commit'} at {commit[:7]}" + " with uncommitted edits" * dirty


def abbreviate_paths(paths: Sequence[str]) -> str:
    rest = len(paths) - NAMED_PATHS
    return ", ".join(paths[:NAMED_PATHS]) + (f" and {rest:,} more" if rest > 0 else "")


def skip_counts(skipped: dict[str, list[str]]) -> str:
    counts = []
    for reason, paths in sorted(skipped.items(), key=lambda entry: -len(entry[1])):
        folders = sum(path.endswith("/") for path in paths)
        sizes = [counted(count, noun) for count, noun in ((len(paths) - folders, "file"), (folders, "folder")) if count]
        counts.append(f"{reason} ({', '.join(sizes)})")
    return ", ".join(counts)


def print_rows(rows: Iterable[Row]) -> None:
    """In a terminal, long texts wrap beside their labels."""
    width = terminal_width()
    for label, text, style in rows:
        shown = printable(text)
        lines = (
            textwrap.wrap(shown, max(width - LABEL_WIDTH, 30), break_long_words=False, break_on_hyphens=False)
            if width
            else [shown]
        )
        sys.stdout.write(paint(f"{label} ".ljust(LABEL_WIDTH), style) + f"\n{'':{LABEL_WIDTH}}".join(lines) + "\n")


def coverage_rows(coverage: "CoverageReport", slices: Sequence["Slice"]) -> Iterator[Row]:
    failed = {path for paths in coverage["failed"].values() for path in paths}
    secrets_only = [path for path in coverage["secrets_only"] if path not in failed]
    missed = sum(len(paths) for kind, paths in coverage["failed"].items() if kind != "no_reviewer")
    reviewers = sorted({one["model_code"] for one in slices if _has_reviewed(one, missed)})
    reviewed = counted(coverage["reviewed"], "file") + (f", by {', '.join(reviewers)}" if reviewers else "")
    yield "Reviewed", reviewed, "bold"
    if secrets_only and not coverage["pending"]:
        yield "", f"{len(secrets_only):,} of them had only the secret scan: {_kinds(secrets_only)}", ""
    if coverage["pending"]:
        yield "Still to do", counted(coverage["pending"], "file"), "bold yellow"
    for position, text in enumerate(_gaps(coverage, slices)):
        yield "" if position else "Not reviewed", text, "bold yellow"
    if coverage["skipped"]:
        yield "Skipped", skip_counts(coverage["skipped"]), "bold"


def _has_reviewed(part: "Slice", missed: int) -> bool:
    """A slice that failed has surely reviewed some of its files if it has more than were missed."""
    if part["status"] == "failed":
        return part["failure"] != "no_reviewer" and not part["at_base"] and part["files"] > missed
    return part["status"] == "completed"


def _gaps(coverage: "CoverageReport", slices: Sequence["Slice"]) -> Iterator[str]:
    for kind, paths in coverage["failed"].items():
        if kind != "no_reviewer":
            yield f"{counted(len(paths), 'file')} ({kind}): {abbreviate_paths(paths)}"
        else:
            scanned = " beyond the secret scan" * (set(paths) <= set(coverage["secrets_only"]))
            yield f"{counted(len(paths), 'source file')} had no reviewer{scanned}: {abbreviate_paths(paths)}"
    causes = dict.fromkeys(
        f"  {one['model_code']}{' at the merge base' * one['at_base']}: {one['message'] or one['failure']!s:.300}"
        for one in slices
        if one["status"] == "failed" and one["failure"] != "no_reviewer"
    )
    yield from list(causes)[:NAMED_CAUSES]


def _kinds(paths: Sequence[str]) -> str:
    if len(paths) <= NAMED_PATHS:
        return abbreviate_paths(paths)
    names = (path.rpartition("/")[2] for path in paths)
    kinds = Counter(name[name.rfind(".") :] if "." in name[1:] else "" for name in names)
    named = [(kind, count) for kind, count in kinds.most_common() if kind][:4]
    rest = len(paths) - sum(count for _, count in named)
    return ", ".join(f"{count:,} {kind}" for kind, count in [*named, ("other", rest)] if count)


def cost_rows(campaign: "Campaign") -> Iterator[Row]:
    usage, parts = campaign["usage"], []
    if is_paid := usage["charged_usd"] or usage["output_tokens"]:
        estimated = f"unknown, counted as {format_usd(usage['charged_usd'])}"
        parts.append(estimated if usage["cost_usd"] is None else format_usd(usage["cost_usd"]))
    if usage["input_tokens"] is not None and usage["output_tokens"] is not None:
        read = usage["input_tokens"] + (usage["cache_read_tokens"] or 0) + (usage["cache_write_tokens"] or 0)
        parts.append(f"{read:,} tokens in, {usage['output_tokens']:,} out")
    if campaign["reused"]:
        parts.append(f"{campaign['reused']:,} of {counted(campaign['slice_count'], 'slice')} reused")
    if parts:
        yield "Cost", "; ".join(parts if is_paid else ["nothing", *parts]), "bold"
