"""What a finding is about: that code in that function, or that advisory in that package.

A line number, a rule or a CWE proves nothing across snapshots. So however similar a report is to an earlier finding,
it joins only if it has the finding's code, or is an edit of that code which the finding may take.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from thespider.matching.types import Finding
from thespider.schemas.reports import CheckoutLine, Citation

QUOTE_LIMIT = 2000

_LAYOUT = str.maketrans("", "", " \t\r\n'\"`,;()\\")  # what a formatter adds, drops or swaps
_LAYOUT_BUT_BRACKETS = str.maketrans("", "", " \t\r\n'\"`,;\\")
_WORD = re.compile(r"\w+")


def strip_layout(quote: str | None) -> str:
    return quote[:QUOTE_LIMIT].translate(_LAYOUT) if quote else ""


def is_same_code(ours: Citation, theirs: Citation) -> bool | None:
    """Whether they cite the same code, of which one may quote more than the other. None if either's is unknown."""
    have_anchors = ours.anchor and theirs.anchor
    if have_anchors and ours.anchor == theirs.anchor:
        return True
    our_code = strip_layout(ours.quote)
    their_code = strip_layout(theirs.quote)
    if not (our_code and their_code):
        return False if have_anchors else None
    shorter = ours.quote or ""
    longer = theirs.quote or ""
    if len(our_code) > len(their_code):
        shorter, longer = longer, shorter
    if have_anchors and ours.grounded and theirs.grounded and "\n" not in longer.strip():
        return False  # each is one line of a statement, and the statements differ
    # With its brackets, `run(query)` is no part of `run(query + name)`.
    return our_code == their_code or _strip_all_but_brackets(shorter) in _strip_all_but_brackets(longer)


def _strip_all_but_brackets(quote: str) -> str:
    return quote[:QUOTE_LIMIT].translate(_LAYOUT_BUT_BRACKETS)


def is_same_function(ours: Citation, theirs: Citation, *, allow_rename: bool = True) -> bool:
    """Whether they may be in one function, perhaps renamed between two versions. False only if workers saw two."""
    if not (ours.anchor and theirs.anchor) or ours.symbol == theirs.symbol:
        return True
    return allow_rename and _is_renamed(ours, theirs)


def _is_renamed(ours: Citation | CheckoutLine, theirs: Citation | CheckoutLine) -> bool:
    """Whether two versions of a file have the same function up to the cited line, whatever its name."""
    return ours.blob != theirs.blob and bool(ours.preamble) and ours.preamble == theirs.preamble


def has_code_of(finding: Finding, citation: Citation) -> bool | None:
    """Whether a scanner's citation is of the finding's code, in its function. None if nothing tells."""
    answers = {_is_same_citation(finding, known, citation) for known in _list_citations(finding)}
    if True in answers:
        return True
    if False in answers:
        return False
    return None


def is_edit_of(finding: Finding, citation: Citation) -> bool:
    """Whether the finding may continue with this other code, if it stands where the finding's own did."""
    place = finding.place
    if not (finding.takes_edits and place):
        return False
    if not (place.anchor and citation.anchor):
        if finding.is_settled and citation.in_checkout:
            return False  # nothing else would show the edit, and ask for a new decision
        return not _are_in_two_functions(place, citation)
    is_still_there = place.blob == citation.blob and not finding.changed
    return not is_still_there and citation.symbol == place.symbol and citation.anchor != place.anchor


def _list_citations(finding: Finding) -> Iterator[Citation]:
    if finding.place:
        yield finding.place
        if finding.changed:
            for anchor in finding.other_anchors:
                yield replace(finding.place, anchor=anchor, quote=None)
    for report in finding.reports:
        if report.files:
            yield report.files[0]


def _is_same_citation(finding: Finding, known: Citation, new: Citation) -> bool | None:
    if known.anchor and new.anchor:
        if finding.changed and finding.place and known.anchor == finding.place.anchor:
            return False  # a worker saw that code go, so the same text is another's
        return known.anchor == new.anchor and is_same_function(known, new, allow_rename=not finding.foreign)
    if not (finding.changed or finding.is_settled or finding.foreign):
        return is_same_code(known, new)
    if _are_in_two_functions(known, new):
        return False
    # The quotes must be equal: one inside another may be a longer statement, with an input that nobody has triaged.
    known_code = strip_layout(known.quote)
    new_code = strip_layout(new.quote)
    if not (known_code and new_code):
        return _is_same_in_checkouts(known.in_checkout, new.in_checkout)
    return known_code == new_code


def _is_same_in_checkouts(known: CheckoutLine | None, new: CheckoutLine | None) -> bool | None:
    """Whether two unquoted results had the same code in the same function. None if their checkouts cannot tell."""
    if not (known and new):
        return None
    if known.anchor == new.anchor and (known.symbol == new.symbol or _is_renamed(known, new)):
        return True
    if known.blob == new.blob:
        return None  # the lines moved and the file did not, so one of the logs is not of this checkout
    return False


def _are_in_two_functions(ours: Citation, theirs: Citation) -> bool:
    """Compare the function names of imported logs, where one tool's `job` is another's `app.job(request)`."""
    if ours.preamble and ours.preamble == theirs.preamble:
        return False  # renamed
    our_words = set(_WORD.findall(ours.symbol or ""))
    their_words = set(_WORD.findall(theirs.symbol or ""))
    return not (our_words <= their_words or their_words <= our_words)
