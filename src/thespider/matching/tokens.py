"""The words and the identifiers of a report, as sets that can be compared."""

import re
from math import sqrt

import msgspec

from thespider.matching.types import TEXT_LIMIT, ReportSummary

_STEM_LENGTH = 6  # enough to tell words apart, and "injected" meets "injection"
_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]{2,}|[A-Z]{3,}(?![a-z])")
_TOKEN = re.compile(r"""([`'"/.$]?)([A-Za-z_]\w+)(\(|\.(?=[A-Za-z_]))?""")
_IDENTIFIER = re.compile(r"\b\w*(?:_|[a-z][A-Z])\w*")  # it says where a problem is, not of what kind
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_STOP_WORDS = frozenset(
    "the and for with that this from into are was not can which any all via its withou allows allow allowi attack "  # noqa: SIM905
    "user users input direct using used use has have been when could may line lines securi".split()
)


class Tokens(msgspec.Struct, frozen=True):
    heading: frozenset[str]  # stems of the title, the categories and the rule's name
    words: frozenset[str]  # those, and the stems of the text
    names: frozenset[str]  # functions, variables, parameters and parts of routes


def tokenize(report: ReportSummary) -> Tokens:
    rule_name = (report.rule or "").split(".")[-2:]  # what comes before names the language and the rule set
    title = _IDENTIFIER.sub(" ", report.title[:TEXT_LIMIT])
    heading = " ".join([title, *report.categories, *rule_name])
    heading_stems = _find_stems(heading[:TEXT_LIMIT])
    text_stems = _find_stems(_IDENTIFIER.sub(" ", report.text))
    return Tokens(heading_stems, heading_stems | text_stems, find_code_names(report))


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Return the cosine similarity of two sets."""
    if not (ours and theirs):
        return 0.0
    return len(ours & theirs) / sqrt(len(ours) * len(theirs))


def find_code_names(report: ReportSummary) -> frozenset[str]:
    """Return the tokens that are written as code is: quoted, called, dotted, in a route, snake_case or camelCase."""
    names = set()
    for before, token, after in _TOKEN.findall(f"{report.title[:TEXT_LIMIT]} {report.text}"):
        if before or after or "_" in token or (not token.islower() and _INNER_CAPITAL.search(token)):
            names.add(token)
    return frozenset(names)


def _find_stems(text: str) -> frozenset[str]:
    return frozenset([word[:_STEM_LENGTH].lower() for word in _WORD.findall(text)]) - _STOP_WORDS
