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
    """A flow rule, extended by what is known of the functions that a file calls."""

    rule: str
    wrappers: tuple[str, ...] = ()  # calls of these names are sources too
    callees: tuple[str, ...] = ()  # their arguments are the sinks, in place of the rule's own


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
        """The id of the rule that finds wrappers: functions that return request data."""
        return f"{self.name}.returns"

    def for_engine(self) -> list[SemgrepRule]:
        """Return every rule as it runs first, within one function."""
        rules = [self._complete_flow(rule) if rule.is_flow else rule.for_engine() for rule in self.rules]
        return [*rules, self._returns_rule([])] if self.flow_rules else rules

    def complete(self, variant: Variant) -> SemgrepRule:
        if variant.rule == self.returns_id:
            # A wrapper serves all rules, so what any of them takes for clean is clean here.
            sanitizers = [formula for rule in self.flow_rules for formula in rule.body.get("pattern-sanitizers", [])]
            return self._returns_rule(sanitizers, variant.wrappers)
        [rule] = [rule for rule in self.rules if rule.id == variant.rule]
        return self._complete_flow(rule, variant.wrappers, variant.callees)

    def _complete_flow(self, rule: Rule, wrappers: Collection[str] = (), callees: Collection[str] = ()) -> SemgrepRule:
        body = rule.body | self._taint_fields(rule.body, wrappers)
        body["pattern-sources"] += self.language.parameters
        if callees:
            calls = _named(self.language.arguments, "$CALLEE", callees)
            body["pattern-sinks"] = [{"patterns": [*calls, {"focus-metavariable": "$ARGUMENT"}]}]
            if sanitizers := body.get("pattern-sanitizers"):
                body["pattern-sanitizers"] = [self._except_calls(sanitizer, callees) for sanitizer in sanitizers]
        return replace(rule, body=body).for_engine()

    def _except_calls(self, sanitizer: Formula, callees: Collection[str]) -> Formula:
        """Keep an exact sanitizer from hiding a sink: `users.find(name)` returns clean data, and may run `name`."""
        if not (sanitizer.get("exact") and "patterns" in sanitizer):
            return sanitizer
        others = {"pattern-not": {"patterns": _named(self.language.calls, "$WRAPPER", callees)}}
        return sanitizer | {"patterns": [*sanitizer["patterns"], others]}

    def _returns_rule(self, sanitizers: list[Formula], wrappers: Collection[str] = ()) -> SemgrepRule:
        return {
            "id": self.returns_id,
            "languages": self.language.languages,
            "severity": "INFO",
            "mode": "taint",
            "pattern-sinks": self.language.returns,
            **self._taint_fields({"pattern-sanitizers": sanitizers}, wrappers),
        }

    def _taint_fields(self, own: dict[str, Any], wrappers: Collection[str]) -> dict[str, Any]:
        sources = list(self.requests.sources)
        if wrappers:
            sources.append({"patterns": _named(self.language.calls, "$WRAPPER", wrappers), "exact": True})
        fields = {
            "message": _FLOW_MESSAGE,
            "pattern-sources": sources,
            "pattern-sanitizers": self.requests.sanitizers + own.get("pattern-sanitizers", []),
            "pattern-propagators": self.requests.propagators + own.get("pattern-propagators", []),
            "options": self.requests.options | own.get("options", {}),
        }
        return {name: value for name, value in fields.items() if value}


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
