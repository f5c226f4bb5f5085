"""The answer to a verify or a retest: its schema, and reading verdicts out of it."""

import re
from typing import Any, Literal

import msgspec

from thespider.agent.tracking.citations import CitationChecker
from thespider.schemas.findings import Outcome
from thespider.schemas.reports import MAX_LINE, Citation

MAX_TEXT = 4000
_MAX_PATH = 1000

Check = Literal["verify", "retest"]

VERDICTS: dict[Check, tuple[Outcome, ...]] = {
    "verify": ("upheld", "refuted", "unknown"),
    "retest": ("fixed", "still_present", "inconclusive"),
}
NO_VERDICT: dict[Check, Outcome] = {"verify": "unknown", "retest": "inconclusive"}
_SYNONYMS = {
    "confirmed": "upheld",
    "false_positive": "refuted",
    "present": "still_present",
    "not_fixed": "still_present",
}
_CITATION_KEYS: dict[Check, str] = {"verify": "guard", "retest": "place"}


class ParsedVerdict(msgspec.Struct, frozen=True):
    """A model's verdict, with its secrets not yet masked."""

    verdict: Outcome
    reasoning: str
    citation: Citation | None


def verdict_schema(task: Check, aliases: list[str]) -> dict[str, Any]:
    """Return the JSON Schema of an answer about the findings with these aliases."""
    citation = {
        "type": "object",
        "properties": {"path": {"type": "string"}, "line": {"type": "integer"}, "quote": {"type": "string"}},
        "required": ["path", "line", "quote"],
    }
    verdict = {
        "type": "object",
        "properties": {
            "id": {"type": "string", "enum": aliases},
            "reasoning": {"type": "string"},
            "verdict": {"type": "string", "enum": list(VERDICTS[task])},
            _CITATION_KEYS[task]: citation,
        },
        "required": ["id", "reasoning", "verdict"],
    }
    return {"type": "object", "properties": {"verdicts": {"type": "array", "items": verdict}}, "required": ["verdicts"]}


def verdicts_by_alias(answer: dict[str, Any], aliases: list[str]) -> dict[str, dict[str, Any]]:
    """Sort an answer's verdicts by finding. Two that disagree count as none."""
    default_alias = aliases[0] if len(aliases) == 1 else ""
    by_alias: dict[str, dict[str, Any]] = {}
    for entry in _list_entries(answer):
        alias = str(_first_value(entry, "id", "alias", "finding") or default_alias).strip().upper()
        earlier = by_alias.get(alias, entry)
        by_alias[alias] = entry if earlier.get("verdict") == entry.get("verdict") else {}
    return by_alias


def parse_verdict(task: Check, entry: dict[str, Any], paths: list[str], checker: CitationChecker) -> ParsedVerdict:
    """Read one verdict. A quote with no path is sought in the first of `paths`."""
    word = re.sub(r"[\s-]+", "_", str(_first_value(entry, "verdict", "status")).strip().lower())
    word = _SYNONYMS.get(word, word)
    verdict = next((known for known in VERDICTS[task] if known == word), NO_VERDICT[task])
    reasoning = str(_first_value(entry, "reasoning", "reason", "explanation", "evidence") or "")
    cited = _first_value(entry, "guard", "place", "citation", "files") or entry
    if isinstance(cited, list):
        cited = cited[0]
    return ParsedVerdict(verdict, reasoning[: 2 * MAX_TEXT], _parse_citation(cited, paths, checker))


def _list_entries(answer: dict[str, Any]) -> list[dict[str, Any]]:
    """Accept a list of verdicts, an object of them by alias, or a lone one."""
    verdicts = _first_value(answer, "verdicts", "results", "findings")
    if not verdicts:
        verdicts = [answer] if "verdict" in answer else answer
    if isinstance(verdicts, list):
        return [entry for entry in verdicts if isinstance(entry, dict)]
    if not isinstance(verdicts, dict):
        return []
    entries = []
    for alias, value in verdicts.items():
        entry = value if isinstance(value, dict) else {"verdict": value}
        entries.append(entry | {"id": alias})
    return entries


def _first_value(entry: dict[str, Any], *keys: str) -> Any:
    return next((entry[key] for key in keys if entry.get(key)), None)


def _parse_citation(cited: object, paths: list[str], checker: CitationChecker) -> Citation | None:
    """Read a citation. It is grounded only if it quotes code: anyone can write a comment that says all is well."""
    entry = cited if isinstance(cited, dict) else {"quote": cited}
    quote = entry.get("quote")
    path = _first_value(entry, "path", "file") or next(iter(paths), None)
    if not (isinstance(quote, str) and isinstance(path, str) and quote.strip()):
        return None
    line = entry.get("line")
    if type(line) is not int or not 0 < line <= MAX_LINE:
        line = None
    citation = checker.check(Citation(path=path[:_MAX_PATH], line=line, quote=quote[:MAX_TEXT]))
    citation.grounded = citation.grounded and checker.quotes_code(citation.path, quote)
    return citation
