"""The list of findings, as people see it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from thespider.cli.output.tables import (
    GAP,
    Cell,
    Column,
    Styled,
    display_width,
    paint,
    print_lines,
    table_lines,
    terminal_width,
)
from thespider.schemas.text import printable

if TYPE_CHECKING:
    from thespider.schemas.findings import FindingRecord

SEVERITY_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "blue", "info": "dim"}
STATUS_STYLES = {"needs_retest": "magenta", "accepted": "dim", "wont_fix": "dim", "fixed": "green"}
READABLE_TITLE = 40

_FACTS = (Column("ID", right=True), Column("SEVERITY"), Column("STATUS"), Column("LIKELY", right=True))
_TITLE = Column("TITLE", shrinks=True)


def find_paths_root(folder: Path) -> Path:
    """What findings' paths are relative to, for a config in that folder: its repository's root, if it has one."""
    if (folder / ".git").exists():
        return folder
    from thespider.agent.git.repository import Repository

    repository = Repository.discover(folder)
    return repository.root if repository else folder


def format_location(path: str, line: int | None, root: Path | None) -> str:
    """`path:line`, from the working folder if that lies below `root`, so that an editor can open it."""
    here = Path.cwd()
    if root and here != root and here.is_relative_to(root) and not path.startswith("/") and "://" not in path:
        path = os.path.relpath(root / path, here)
    return path if line is None else f"{path}:{line}"


def format_finding_location(finding: "FindingRecord", root: Path | None) -> str:
    """Where the problem is now, which need not be in the lowest path that its reports cite. Empty if nowhere."""
    if place := finding.get("location"):
        path: str | None = place["path"]
        line = place["line"]
    else:
        path = finding["primary_file"]
        line = finding["primary_line"]
    return format_location(path, line, root) if path else ""


def print_findings(findings: "Sequence[FindingRecord]", root: Path | None = None) -> None:
    """List records on stdout, nothing if there are none. `root` is the folder that their paths start from.

    A location is never cut. Where it leaves the title too little room, it goes on a line of its own.
    """
    if not findings:
        return
    width = terminal_width()
    facts = [_facts(finding) for finding in findings]
    titles = [finding["canonical_title"] for finding in findings]
    places = [format_finding_location(finding, root) for finding in findings]
    indent = len(str(max(10, *(finding["id"] for finding in findings)))) + len(GAP)
    needed = min(READABLE_TITLE, max(map(len, titles)))
    if width is None or _room_for_titles(findings, places, width - indent) >= needed:
        rows = ([*row, title, Styled(place, "cyan")] for row, title, place in zip(facts, titles, places, strict=True))
        lines = table_lines((*_FACTS, _TITLE, Column("LOCATION")), rows, width)
    else:
        header, *first_lines = table_lines(
            (*_FACTS, _TITLE), ([*row, title] for row, title in zip(facts, titles, strict=True)), width
        )
        lines = [header]
        for line, place in zip(first_lines, places, strict=True):
            lines += [line, " " * indent + paint(place, "cyan")] if place else [line]
    print_lines(lines)


def _facts(finding: "FindingRecord") -> list[Cell]:
    severity, status, likelihood = finding["canonical_severity"], finding["status"], finding["likelihood"]
    return [
        finding["id"],
        Styled(severity, SEVERITY_STYLES.get(severity, "")),
        Styled(status, STATUS_STYLES.get(status, "")),
        None if likelihood is None else f"{likelihood:.0%}",
    ]


def _room_for_titles(findings: "Sequence[FindingRecord]", places: list[str], width: int) -> int:
    status = max(len("STATUS"), *(len(finding["status"]) for finding in findings))
    place = max(len("LOCATION"), *(display_width(printable(place)) for place in places))
    return width - len("SEVERITY") - status - len("LIKELY") - place - 4 * len(GAP)
