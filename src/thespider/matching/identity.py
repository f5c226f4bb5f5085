"""What a finding is about: that code in that function, or that advisory in that package.

A line number, a rule or a CWE proves nothing across snapshots. So whatever a report's likeness to an earlier finding,
it joins only if it has the finding's code, or is an edit of that code which the finding may take.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from thespider.matching.locations import bare, same_code, same_function
from thespider.matching.types import Finding
from thespider.schemas.reports import Citation

_WORD = re.compile(r"\w+")


def has_code_of(finding: Finding, cited: Citation) -> bool | None:
    """Whether a scanner's citation is of the finding's code, in its function. None if nothing tells."""
    verdicts = {_is_same(finding, known, cited) for known in _citations(finding)}
    if True in verdicts:
        return True
    return False if False in verdicts else None


def is_edit_of(finding: Finding, cited: Citation) -> bool:
    """Whether the finding may go on with this other code, if it stands where the finding's own did."""
    place = finding.place
    if not (finding.takes_edits and place):
        return False
    if not (place.anchor and cited.anchor):
        return not _in_two_functions(place, cited)
    is_still_there = place.blob == cited.blob and not finding.changed
    return not is_still_there and cited.symbol == place.symbol and cited.anchor != place.anchor


def _citations(finding: Finding) -> Iterator[Citation]:
    if finding.place:
        yield finding.place
    if finding.place and finding.changed:
        yield from (replace(finding.place, anchor=anchor, quote=None) for anchor in finding.other_anchors)
    yield from (gist.files[0] for gist in finding.reports if gist.files)


def _is_same(finding: Finding, known: Citation, cited: Citation) -> bool | None:
    if known.anchor and cited.anchor:
        if finding.changed and finding.place and known.anchor == finding.place.anchor:
            return False  # a worker saw that code go, so the same text is another's
        return known.anchor == cited.anchor and same_function(known, cited, renamed=not finding.foreign)
    if finding.changed or finding.is_settled or finding.foreign:
        if _in_two_functions(known, cited):
            return False
        # One quote inside another may be a longer statement, with an input that nobody has judged.
        return bare(known.quote) == bare(cited.quote) if bare(known.quote) and bare(cited.quote) else None
    return same_code(known, cited)


def _in_two_functions(ours: Citation, theirs: Citation) -> bool:
    """By the names in imported logs, where one tool's `job` is another's `app.job(request)`."""
    if ours.preamble and ours.preamble == theirs.preamble:
        return False  # renamed
    one, other = (set(_WORD.findall(cited.symbol or "")) for cited in (ours, theirs))
    return not (one <= other or other <= one)
