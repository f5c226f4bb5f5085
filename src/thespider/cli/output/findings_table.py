"""The list of findings, as people see it."""

import os
import sys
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
_LEGEND = "LIKELY: the estimated chance that it is real, by who reported it and who did not."


def find_paths_root(folder: Path) -> Path:
    """Return the folder that findings' paths start from: this folder's repository's root, or else the folder."""
    if (folder / ".git").exists():
        return folder
    from thespider.agent.git.repository import Repository

    repository = Repository.discover(folder)
    return repository.root if repository else folder


def format_location(path: str, line: int | None, root: Path | None) -> str:
    """Write `path:line`, from the working folder if that lies below `root`, so that an editor can open it."""
    here = Path.cwd()
    if root and here != root and here.is_relative_to(root) and not path.startswith("/") and "://" not in path:
        path = os.path.relpath(root / path, here)
    return path if line is None else f"{path}:{line}"


def format_finding_location(finding: "FindingRecord", root: Path | None) -> str:
    """Write where the problem is now, which need not be the lowest path that is cited. Empty if nowhere."""
    if location := finding.get("location"):
        path: str | None = location["path"]
        line = location["line"]
    else:
        path = finding["primary_file"]
        line = finding["primary_line"]
    return format_location(path, line, root) if path else ""


def print_findings(findings: "Sequence[FindingRecord]", root: Path | None = None) -> None:
    """Print a table of findings, if there are any. `root` is the folder that their paths start from.

    A location is never cut. Where it leaves the title too little room, it goes on a line of its own.
    """
    if not findings:
        return
    width = terminal_width()
    rows = [[*_facts(finding), finding["canonical_title"]] for finding in findings]
    locations = [format_finding_location(finding, root) for finding in findings]
    id_width = max(len("ID"), len(str(max(finding["id"] for finding in findings))))
    indent = id_width + len(GAP)
    title_width = min(READABLE_TITLE, max(len(finding["canonical_title"]) for finding in findings))
    if width is None or _room_for_titles(findings, locations, width - indent) >= title_width:
        for row, location in zip(rows, locations, strict=True):
            row.append(Styled(location, "cyan"))
        lines = table_lines((*_FACTS, _TITLE, Column("LOCATION")), rows, width)
    else:
        header, *first_lines = table_lines((*_FACTS, _TITLE), rows, width)
        lines = [header]
        for line, location in zip(first_lines, locations, strict=True):
            lines.append(line)
            if location:
                lines.append(" " * indent + paint(location, "cyan"))
    print_lines(lines)
    sys.stdout.flush()  # so that the legend comes below, also where both streams go to one pipe
    sys.stderr.write(paint(_LEGEND, "dim", sys.stderr) + "\n")


def _facts(finding: "FindingRecord") -> list[Cell]:
    severity = finding["canonical_severity"]
    status = finding["status"]
    likelihood = finding["likelihood"]
    return [
        finding["id"],
        Styled(severity, SEVERITY_STYLES.get(severity, "")),
        Styled(status, STATUS_STYLES.get(status, "")),
        None if likelihood is None else f"{likelihood:.0%}",
    ]


def _room_for_titles(findings: "Sequence[FindingRecord]", locations: list[str], width: int) -> int:
    status = max(len("STATUS"), *(len(finding["status"]) for finding in findings))
    location = max(len("LOCATION"), *(display_width(printable(location)) for location in locations))
    return width - len("SEVERITY") - status - len("LIKELY") - location - 4 * len(GAP)
