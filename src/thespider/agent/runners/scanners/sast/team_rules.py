"""Reading a team's own rules, which are in Semgrep's standard syntax. Only what matches code reaches the engine."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
import yaml

from thespider.agent.runners.scanners.sast.engine import SemgrepRule
from thespider.client.errors import UsageFailure
from thespider.formats.importers.values import as_confidence, listed_cwes
from thespider.schemas.enums import Severity

_MATCHING = "pattern patterns pattern-either pattern-regex"
_TAINT = "pattern-sources pattern-sinks pattern-sanitizers pattern-propagators"
_CONDITIONS = (
    "pattern-not pattern-inside pattern-not-inside pattern-not-regex focus-metavariable metavariable-regex "
    "metavariable-pattern metavariable-comparison metavariable-type metavariable-analysis metavariable regex "
    "comparison base strip language type types analyzer constant-propagation from to label requires replace-labels "
    "by-side-effect exact control not_conflicting at-exit include exclude"
)
_OPTIONS = (
    "ac_matching attr_expr commutative_boolop commutative_compop constant_propagation symbolic_propagation "
    "decorators_order_matters implicit_deep_exprstmt implicit_return symmetric_eq vardef_assign "
    "xml_attrs_implicit_ellipsis generic_comment_style generic_ellipsis_max_span generic_engine generic_multiline "
    "generic_caseless taint_assume_safe_booleans taint_assume_safe_comparisons taint_assume_safe_functions "
    "taint_assume_safe_indexes taint_assume_safe_numbers taint_focus_on taint_only_propagate_through_assignments "
    "taint_unify_mvars"
)
_OPERATORS = frozenset(f"{_MATCHING} {_TAINT}".split())
_RULE_KEYS = _OPERATORS | {"id", "languages", "message", "severity", "mode", "options", "paths"}
_NESTED_KEYS = _OPERATORS.union(_CONDITIONS.split(), _OPTIONS.split())
_IGNORED_KEYS = ("metadata", "fix", "fix-regex", "min-version", "max-version")
_SEVERITIES: dict[str, Severity] = {
    "CRITICAL": "critical",
    "HIGH": "high",
    "MEDIUM": "medium",
    "LOW": "low",
    "ERROR": "high",
    "WARNING": "medium",
    "INFO": "low",
}
_LANGUAGES = "python js ts go java php ruby csharp terraform yaml dockerfile bash html regex generic"
_ALIASES = {
    "py": "python",
    "python3": "python",
    "javascript": "js",
    "typescript": "ts",
    "golang": "go",
    "c#": "csharp",
    "hcl": "terraform",
    "tf": "terraform",
    "docker": "dockerfile",
    "sh": "bash",
    "none": "regex",
}
_ID = re.compile(r"[A-Za-z0-9_.-]{1,200}")
_MAX_DEPTH = 60
_MAX_SCALAR = 20_000
_MAX_GROWTH = 10  # of a file, when its aliases are written out


class TeamRule(msgspec.Struct, frozen=True):
    id: str
    file: str
    languages: list[str]  # as the engine names them
    severity: Severity
    confidence: str | None
    cwes: list[str]
    for_engine: SemgrepRule


def load_team_rules(files: Mapping[str, bytes]) -> list[TeamRule]:
    """Read the rule files, given by path. Raises UsageFailure, which names the file and the rule."""
    rules: dict[str, TeamRule] = {}
    for file, content in sorted(files.items()):
        for number, entry in enumerate(_read_entries(file, content), 1):
            try:
                rule = _read_rule(file, entry)
                if rule.id in rules:
                    raise ValueError(f"{rules[rule.id].file} has a rule with that id too")
            except (ValueError, RecursionError) as error:
                name = entry.get("id") if isinstance(entry, dict) else None
                shown = name[:200] if isinstance(name, str) else f"number {number}"
                raise UsageFailure(f"{file}: the rule {shown} is invalid: {error}", "invalid_file") from error
            rules[rule.id] = rule
    return list(rules.values())


def _read_entries(file: str, content: bytes) -> list[Any]:
    try:
        _require_modest_size(content)
        document = yaml.load(content, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise UsageFailure(f"{file} is not a rule file: {cause:.400}", "invalid_file") from error
    entries = document.get("rules") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise UsageFailure(f"{file} is not a rule file: it has no list of `rules`", "invalid_file")
    return entries


def _require_modest_size(content: bytes) -> None:
    """Refuse YAML that nests deeply or that its aliases blow up, before anything is built from it."""
    size = 0
    sizes: dict[str | None, int] = {}  # by anchor
    open_nodes: list[tuple[str | None, int]] = []  # each one's anchor, and the size at its start
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            if len(event.value) > _MAX_SCALAR:
                raise ValueError(f"a value is longer than {_MAX_SCALAR:,} characters")
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                raise ValueError(f"*{event.anchor} names no value that ends before it")
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = size - start
        if len(open_nodes) > _MAX_DEPTH or size > _MAX_GROWTH * len(content):
            raise ValueError("it nests too deeply, or its aliases repeat too much")


def _read_rule(file: str, entry: object) -> TeamRule:
    if not isinstance(entry, dict):
        raise ValueError("it is not a mapping")
    body = {key: value for key, value in entry.items() if key not in _IGNORED_KEYS}
    _require_known_keys(body, _RULE_KEYS)
    if not (isinstance(body.get("id"), str) and _ID.fullmatch(body["id"])):
        raise ValueError("it needs an `id` of letters, digits, dots, hyphens and underscores")
    if not (isinstance(body.get("message"), str) and body["message"].strip()):
        raise ValueError("it needs a `message`")
    if body.get("mode", "search") not in ("search", "taint"):
        raise ValueError("its `mode` must be search or taint")
    if _OPERATORS.isdisjoint(body):
        raise ValueError("it has no pattern")
    severity = _SEVERITIES.get(str(body.get("severity")).upper())
    if not severity:
        raise ValueError(f"its `severity` must be one of {', '.join(_SEVERITIES)}")
    languages = _read_languages(body.get("languages"))
    metadata = entry["metadata"] if isinstance(entry.get("metadata"), dict) else {}
    return TeamRule(
        id=body["id"],
        file=file,
        languages=languages,
        severity=severity,
        confidence=as_confidence(metadata.get("confidence")),
        cwes=listed_cwes(metadata.get("cwe")),
        for_engine=body | {"languages": languages, "severity": "INFO"},
    )


def _require_known_keys(value: object, allowed: frozenset[str]) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in allowed:
                raise ValueError(f"`{key!s:.100}` is not supported")
            _require_known_keys(inner, _NESTED_KEYS)
    elif isinstance(value, list):
        for inner in value:
            _require_known_keys(inner, _NESTED_KEYS)
    elif value is None:
        raise ValueError("one of its keys or items has no value")
    elif not isinstance(value, str | int):
        raise ValueError(f"the value {value!s:.100} must be in quotes")


def _read_languages(names: object) -> list[str]:
    """Return those of a rule's languages that the scanner reads."""
    written = [str(name).lower() for name in names] if isinstance(names, list) else []
    languages = {_ALIASES.get(name, name) for name in written}.intersection(_LANGUAGES.split())
    if not languages:
        raise ValueError(f"its `languages` must list one of {_LANGUAGES.replace(' ', ', ')}")
    return sorted(languages)
