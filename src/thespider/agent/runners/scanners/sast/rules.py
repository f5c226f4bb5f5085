"""Reading our rules from `rules/`, and completing them into rules that the engine runs."""

import functools
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml
from msgspec.structs import replace

from thespider.agent.runners.scanners.rule_catalog import Weakness, load_rules
from thespider.agent.runners.scanners.sast.engine import SemgrepRule
from thespider.agent.runners.scanners.sast.matches import Match
from thespider.schemas.enums import Severity

Formula = dict[str, Any]

FOLDER = Path(__file__).with_name("rules")
_WEAKNESS_FIELDS = ("title", "severity", "confidence", "cwe", "category", "recommendation")
# The engine folds matches that have the same place and message, so the message must tell the sources apart.
_FLOW_MESSAGE = "$PARAMETER $WRAPPER"


def source_kind(match: Match) -> Literal["request", "parameter", "wrapper"]:
    """Tell where the data in a flow rule's match comes from. The engine leaves an unbound metavariable as it is."""
    if not match.message.startswith("$PARAMETER "):
        return "parameter"
    return "request" if match.message.endswith(" $WRAPPER") else "wrapper"


def rule_set_of(rule_id: str) -> str:
    return rule_id.partition(".")[0]


class Requests(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A language's `request.yml`: what all of its flow rules share."""

    sources: list[Formula] = []
    sanitizers: list[Formula] = []
    propagators: list[Formula] = []
    options: dict[str, Any] = {}


class Language(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A language's `language.yml`: Semgrep's names for it, and how it writes functions and calls."""

    languages: list[str]
    parameters: list[Formula] = []  # each binds $PARAMETER
    returns: list[Formula] = []
    calls: list[Formula] = []  # each binds $WRAPPER
    arguments: list[Formula] = []  # each binds $CALLEE and $ARGUMENT


class Rule(msgspec.Struct, frozen=True):
    id: str
    languages: list[str]
    weakness: Weakness
    body: dict[str, Any]  # in Semgrep's syntax
    untraced: Severity | None = None  # how to rate a parameter that reaches the sink, if the map knows no caller

    @property
    def is_flow(self) -> bool:
        """Whether its sources are the language's request data."""
        return "pattern-sinks" in self.body and "pattern-sources" not in self.body

    def for_engine(self) -> SemgrepRule:
        mode = {"mode": "taint"} if "pattern-sinks" in self.body else {}
        return {"id": self.id, "languages": self.languages, "severity": "INFO", "message": "", **mode, **self.body}


class Variant(msgspec.Struct, frozen=True, order=True):
    """A flow rule, with the sources and the sinks of one question."""

    rule: str
    from_request: bool = False
    from_parameters: bool = False
    wrappers: tuple[str, ...] = ()  # calls of these names are sources
    callees: tuple[str, ...] = ()  # their arguments are the sinks, in place of the rule's own
    to_returns: bool = False  # returned values are the sinks, in place of the rule's own


class RuleSet(msgspec.Struct, frozen=True):
    """The rules of one folder."""

    name: str
    language: Language
    requests: Requests
    rules: list[Rule]

    @property
    def flow_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.is_flow]

    @property
    def returns_id(self) -> str:
        """The id of a flow rule with no sinks or sanitizers of its own, which shows where wrappers may be."""
        return f"{self.name}.returns"

    def for_engine(self, *, is_test_code: bool = False) -> list[SemgrepRule]:
        """Return every rule as it runs first, within one function. No flow enters or leaves test code."""
        rules = [
            self.complete(Variant(rule.id, from_request=True, from_parameters=not is_test_code))
            if rule.is_flow
            else rule.for_engine()
            for rule in self.rules
        ]
        if self.flow_rules and not is_test_code:
            rules.append(self.complete(Variant(self.returns_id, from_request=True, to_returns=True)))
        return rules

    def complete(self, variant: Variant) -> SemgrepRule:
        rule = self._find_rule(variant.rule)
        sinks = self.language.returns if variant.to_returns else rule.body["pattern-sinks"]
        sanitizers = self.requests.sanitizers + rule.body.get("pattern-sanitizers", [])
        if variant.callees:
            calls = _named(self.language.arguments, "$CALLEE", variant.callees)
            sinks = [{"patterns": [*calls, {"focus-metavariable": "$ARGUMENT"}]}]
            sanitizers = [self._except_calls(sanitizer, variant.callees) for sanitizer in sanitizers]
        fields = {
            "message": _FLOW_MESSAGE,
            "pattern-sources": self._list_sources(variant),
            "pattern-sinks": sinks,
            "pattern-sanitizers": sanitizers,
            "pattern-propagators": self.requests.propagators + rule.body.get("pattern-propagators", []),
            "options": self.requests.options | rule.body.get("options", {}),
        }
        return replace(rule, body=rule.body | {name: value for name, value in fields.items() if value}).for_engine()

    def _find_rule(self, rule_id: str) -> Rule:
        if rule_id == self.returns_id:
            return replace(self.flow_rules[0], id=rule_id, languages=self.language.languages, body={})
        return next(rule for rule in self.rules if rule.id == rule_id)

    def _list_sources(self, variant: Variant) -> list[Formula]:
        sources = list(self.requests.sources) if variant.from_request else []
        if variant.wrappers:
            # Not `exact`: in `requests.get(target())`, another file's wrapper `get` would then hide `target`.
            sources.append({"patterns": _named(self.language.calls, "$WRAPPER", variant.wrappers)})
        if variant.from_parameters:
            sources += self.language.parameters
        return sources

    def _except_calls(self, sanitizer: Formula, callees: Collection[str]) -> Formula:
        """Keep an exact sanitizer from hiding a sink: `users.find(name)` returns clean data, and may run `name`."""
        if not (sanitizer.get("exact") and "patterns" in sanitizer):
            return sanitizer
        others = {"pattern-not": {"patterns": _named(self.language.calls, "$WRAPPER", callees)}}
        return sanitizer | {"patterns": [*sanitizer["patterns"], others]}


def _named(calls: list[Formula], metavariable: str, names: Collection[str]) -> list[Formula]:
    """Return the conditions for one of these calls to end in one of the names, as `db.users.find` ends in `find`."""
    regex = rf"(?s)(?:.*\W)?(?:{'|'.join(map(re.escape, sorted(names)))})(?:<[^()]*)?$"
    return [{"pattern-either": calls}, {"metavariable-regex": {"metavariable": metavariable, "regex": regex}}]


@functools.cache
def load_rule_set(name: str) -> RuleSet:
    documents = {file.stem: _read_yaml(file) for file in sorted((FOLDER / name).glob("*.yml"))}
    language = msgspec.convert(documents.pop("language"), Language)
    requests = msgspec.convert(documents.pop("request", {}), Requests)
    rules = [_read_rule(entry, name, language) for document in documents.values() for entry in document["rules"]]
    return RuleSet(name, language, requests, rules)


def _read_yaml(file: Path) -> Any:
    return yaml.load(file.read_bytes(), yaml.CSafeLoader)


def _read_rule(entry: dict[str, Any], folder: str, language: Language) -> Rule:
    body = dict(entry)
    rule_id = f"{folder}.{body.pop('id')}"
    languages = body.pop("languages", language.languages)
    untraced = body.pop("untraced", None)
    general = msgspec.to_builtins(load_rules("sast")[body.pop("weakness")])
    own = {name: body.pop(name) for name in _WEAKNESS_FIELDS if name in body}
    return Rule(rule_id, languages, msgspec.convert(general | own, Weakness), body, untraced)
