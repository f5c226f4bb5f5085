"""The answer to a verify or a retest: its schema, and reading verdicts out of it."""

import re
from typing import Any, Literal, NamedTuple

from thespider.agent.tracking.citations import CitationChecker
from thespider.schemas.findings import Outcome
from thespider.schemas.reports import MAX_LINE, Citation

MAX_TEXT = 4000

Check = Literal["verify", "retest"]

# The last of each stands for no verdict.
VERDICTS: dict[Check, tuple[Outcome, ...]] = {
    "verify": ("upheld", "refuted", "unknown"),
    "retest": ("fixed", "still_present", "inconclusive"),
}
_SYNONYMS = {
    "confirmed": "upheld",
    "false_positive": "refuted",
    "present": "still_present",
    "not_fixed": "still_present",
}
_CITED_AS: dict[Check, str] = {"verify": "guard", "retest": "place"}


class Stated(NamedTuple):
    """Not yet masked."""

    verdict: Outcome
    reasoning: str
    citation: Citation | None


def verdict_schema(task: Check, aliases: list[str]) -> dict[str, Any]:
    def record(required: list[str], **properties: object) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": required}

    text = {"type": "string"}
    place = record(["path", "line", "quote"], path=text, line={"type": "integer"}, quote=text)
    fields = {"id": text | {"enum": aliases}, "reasoning": text, "verdict": text | {"enum": list(VERDICTS[task])}}
    verdict = record(list(fields), **fields, **{_CITED_AS[task]: place})
    return record(["verdicts"], verdicts={"type": "array", "items": verdict})


def by_alias(answer: dict[str, Any], aliases: list[str]) -> dict[str, dict[str, Any]]:
    """From a list of verdicts, an object of them by alias, or a lone one. Two that disagree are none."""
    given = _first(answer, "verdicts", "results", "findings") or ([answer] if "verdict" in answer else answer)
    if isinstance(given, dict):
        given = [(one if isinstance(one, dict) else {"verdict": one}) | {"id": key} for key, one in given.items()]
    found: dict[str, dict[str, Any]] = {}
    for one in given if isinstance(given, list) else ():
        if isinstance(one, dict):
            alias = str(_first(one, "id", "alias", "finding") or (aliases[0] if len(aliases) == 1 else ""))
            alias = alias.strip().upper()
            found[alias] = one if found.get(alias, one).get("verdict") == one.get("verdict") else {}
    return found


def _first(stated: dict[str, Any], *names: str) -> Any:
    return next((stated[name] for name in names if stated.get(name)), None)


def read_verdict(task: Check, stated: dict[str, Any], paths: list[str], citations: CitationChecker) -> Stated:
    """A quote with no path is sought in the first of `paths`."""
    word = re.sub(r"[\s-]+", "_", str(_first(stated, "verdict", "status")).strip().lower())
    verdict = next((one for one in VERDICTS[task] if one == _SYNONYMS.get(word, word)), VERDICTS[task][-1])
    reasoning = str(_first(stated, "reasoning", "reason", "explanation", "evidence") or "")[: 2 * MAX_TEXT]
    place = _first(stated, "guard", "place", "citation", "files") or stated
    return Stated(verdict, reasoning, _checked(place[0] if isinstance(place, list) else place, paths, citations))


def _checked(place: object, paths: list[str], citations: CitationChecker) -> Citation | None:
    """It is grounded only if it quotes code: anyone can write a comment that says that all is well."""
    stated = place if isinstance(place, dict) else {"quote": place}
    quote, line = stated.get("quote"), stated.get("line")
    path = _first(stated, "path", "file") or next(iter(paths), None)
    if not (isinstance(quote, str) and isinstance(path, str) and quote.strip()):
        return None
    line = line if type(line) is int and 0 < line <= MAX_LINE else None
    cited = citations.check(Citation(path=path[:1000], line=line, quote=quote[:MAX_TEXT]))
    cited.grounded = cited.grounded and citations.quotes_code(cited.path, quote)
    return cited
