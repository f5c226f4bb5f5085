"""The team's dismissals in a slice's files."""

import json
from collections.abc import Sequence

from thespider.agent.briefing.first_pass import holds
from thespider.agent.briefing.listing import listing, one_line
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.encodings import split_lines
from thespider.formats.secrets.masking import mask
from thespider.schemas.claims import MAX_DISMISSALS, Dismissal
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation

_TITLE_WIDTH = 120
_REASON_WIDTH = 300
_WIDTH = 800


def describe_dismissals(dismissals: Sequence[Dismissal], snapshot: Snapshot, parts: Sequence[FilePart]) -> str:
    """Return a line for each dismissal whose code is still there, at that code's present line."""
    entries = []
    for dismissal in dismissals:
        line = _find_line(dismissal, snapshot)
        if line and any(holds(part, Citation(path=dismissal.path, line=line)) for part in parts):
            title = _as_string(dismissal.title, _TITLE_WIDTH)
            reason = _as_string(dismissal.reason, _REASON_WIDTH) if dismissal.reason else "no reason given"
            entries.append(f"{dismissal.path}:{line} | {title} | {dismissal.status} | {reason}")
    return listing(entries, MAX_DISMISSALS, _WIDTH)


def _find_line(dismissal: Dismissal, snapshot: Snapshot) -> int | None:
    """Find the dismissed code. Where a changed file has it twice, either may be a new flaw, so neither counts."""
    quote = dismissal.quote.strip().partition("\n")[0].strip()
    if not quote or dismissal.path not in snapshot.files:
        return None
    if snapshot.files[dismissal.path].blob == dismissal.blob:
        return dismissal.line
    numbers = [number for number, line in enumerate(split_lines(snapshot.read(dismissal.path)), 1) if quote in line]
    return numbers[0] if len(numbers) == 1 else None


def _as_string(text: str, width: int) -> str:
    """Write it as a JSON string, so that it cannot pass for another field or entry."""
    return json.dumps(one_line(" ".join(mask(text).split()), width), ensure_ascii=False)
