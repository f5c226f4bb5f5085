"""The words and the identifiers of a report, as sets that can be compared."""

import re
from math import sqrt
from typing import NamedTuple

from thespider.matching.types import TEXT_LIMIT, ReportSummary

_STEM = 6  # letters; enough to tell words apart, and "injected" meets "injection"
_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]{2,}|[A-Z]{3,}(?![a-z])")
_TOKEN = re.compile(r"""([`'"/.$]?)([A-Za-z_]\w+)(\(|\.(?=[A-Za-z_]))?""")
_CODE = re.compile(r"\b\w*(?:_|[a-z][A-Z])\w*")  # an identifier says where a problem is, not of what kind
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_FILLER = frozenset(
    "the and for with that this from into are was not can which any all via its withou allows allow allowi attack "  # noqa: SIM905
    "user users input direct using used use has have been when could may line lines securi".split()
)


class Wording(NamedTuple):
    heading: frozenset[str]  # stems of the title, the categories and the rule's name
    words: frozenset[str]  # those, and the stems of the text
    names: frozenset[str]  # functions, variables, parameters and parts of routes


def wording(gist: ReportSummary) -> Wording:
    rule_name = (gist.rule or "").split(".")[-2:]  # what comes before names the language and the rule set
    title = gist.title[:TEXT_LIMIT]
    heading = _stems(" ".join((_CODE.sub(" ", title), *gist.categories, *rule_name))[:TEXT_LIMIT])
    return Wording(heading, heading | _stems(_CODE.sub(" ", gist.text)), names(gist))


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """The cosine of two sets."""
    return len(ours & theirs) / sqrt(len(ours) * len(theirs)) if ours and theirs else 0.0


def _stems(text: str) -> frozenset[str]:
    return frozenset([word[:_STEM].lower() for word in _WORD.findall(text)]) - _FILLER


def names(gist: ReportSummary) -> frozenset[str]:
    """Tokens that are written as code is: quoted, called, dotted, in a route, snake_case or camelCase."""
    return frozenset(
        [
            token
            for before, token, after in _TOKEN.findall(f"{gist.title[:TEXT_LIMIT]} {gist.text}")
            if before or after or "_" in token or (not token.islower() and _INNER_CAPITAL.search(token))
        ]
    )
