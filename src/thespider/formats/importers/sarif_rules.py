"""What a SARIF rule says about its results, and the messages that refer to it."""

import re
from typing import Any

import msgspec

from thespider.formats.importers.sarif_locations import element
from thespider.formats.importers.values import (
    JsonObject,
    as_confidence,
    as_list,
    as_number,
    as_object,
    as_severity,
    as_text,
    as_texts,
    find_cwes,
    listed_cwes,
)
from thespider.schemas.enums import Severity

MAX_RULE_TEXT = 2000  # it is copied into each of the rule's reports
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_CONFIDENCE_TAGS = ("HIGH CONFIDENCE", "MEDIUM CONFIDENCE", "LOW CONFIDENCE")
_CATEGORY = re.compile(r"[a-z][a-z -]{1,39}")


class Rule(msgspec.Struct, frozen=True):
    id: str | None
    summary: str | None
    description: str | None
    help: str | None
    security_severity: Severity | None
    level: Severity | None
    confidence: str | None
    categories: list[str]
    cwes: list[str]
    messages: tuple[JsonObject, JsonObject]  # its own message strings, then its tool's


def read_message(message: Any, limit: int | None = None) -> str | None:
    if isinstance(message, dict):
        return as_text(message.get("text"), limit) or as_text(message.get("markdown"), limit)
    return as_text(message, limit)


def message_text(message: Any, rule: Rule) -> str | None:
    """Return the message, looked up by its id if it has no text, with its arguments filled in."""
    text = read_message(message)
    fields = as_object(message)
    if text and not fields.get("arguments"):
        return text
    key = as_text(fields.get("id")) or ""
    template = text or read_message(rule.messages[0].get(key) or rule.messages[1].get(key), MAX_RULE_TEXT)
    arguments = [as_text(argument, MAX_RULE_TEXT) or "" for argument in as_list(fields.get("arguments"))]

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[1] is None:  # a doubled brace
            return placeholder[0][0]
        index = int(placeholder[1])
        return arguments[index] if index < len(arguments) else placeholder[0]

    return as_text(_PLACEHOLDER.sub(fill, template, count=100) if template else ", ".join(arguments))


def security_severity(properties: JsonObject) -> Severity | None:
    """Read `security-severity`, which is a CVSS score or a word."""
    value = properties.get("security-severity")
    score = as_number(value)
    if score is None:
        return as_severity(value)
    if score >= 9:
        return "critical"
    if score >= 7:
        return "high"
    if score >= 4:
        return "medium"
    return "low" if score > 0 else None


def confidence(properties: JsonObject) -> str | None:
    """Read the confidence. Semgrep gives every rule the same `precision`, and its real one as a tag."""
    tagged = (tag.removesuffix(" CONFIDENCE") for tag in as_texts(properties.get("tags")) if tag in _CONFIDENCE_TAGS)
    stated = properties.get("issue_confidence") or properties.get("confidence")
    return as_confidence(stated or next(tagged, properties.get("precision")))


def property_cwes(properties: JsonObject) -> list[str]:
    return [*listed_cwes(properties.get("cwe") or properties.get("cwes")), *find_cwes(properties.get("tags"))]


class Rules:
    """The rules, or the kinds of notification, of one run's driver and extensions."""

    def __init__(self, run: JsonObject, kind: str = "rules") -> None:
        tool = as_object(run.get("tool"))
        self._kind = kind
        self._driver = as_object(tool.get("driver"))
        self._extensions = as_list(tool.get("extensions"))
        self._taxonomies = run.get("taxonomies")
        self._by_id: dict[str | None, tuple[JsonObject, JsonObject]] = {}  # each rule with its component
        for component in map(as_object, [*self._extensions, self._driver]):
            for rule in map(as_object, as_list(component.get(kind))):
                if name := as_text(rule.get("id")):
                    self._by_id[name] = rule, component
        self._cache: dict[tuple[int, str | None], Rule] = {}

    def find(self, reference: JsonObject, rule_id: Any = None, index: Any = None) -> Rule:
        """Find a rule by id before index, because tools that filter their rules leave stale indexes."""
        name = as_text(rule_id or reference.get("id"), 1000)
        rule, component = self._by_id.get(name) or self._find_by_index(reference, index, name)
        key = (id(rule) if rule else 0, name)
        if key not in self._cache:
            self._cache[key] = self._read_rule(name, rule, component)
        return self._cache[key]

    def _find_by_index(self, reference: JsonObject, index: Any, name: str | None) -> tuple[JsonObject, JsonObject]:
        """Return the rule at that index, else the parent of a name like `rule/variant`, with its component."""
        component_index = as_object(reference.get("toolComponent")).get("index")
        component = element(self._extensions, component_index) or self._driver
        if rule := element(component.get(self._kind), reference.get("index", index)):
            return rule, component
        parent = name.rpartition("/")[0] if name else None
        return self._by_id.get(parent, ({}, component))

    def enabled(self) -> list[str]:
        return [
            name
            for name, (rule, _) in self._by_id.items()
            if name and as_object(rule.get("defaultConfiguration")).get("enabled") is not False
        ]

    def taxa_cwes(self, references: list[Any]) -> list[str]:
        cwes = []
        for reference in map(as_object, references):
            component = as_object(reference.get("toolComponent"))
            taxonomy = element(self._taxonomies, component.get("index"))
            taxon = reference.get("id") or element(taxonomy.get("taxa"), reference.get("index")).get("id")
            is_cwe = "CWE" in (as_text(component.get("name") or taxonomy.get("name")) or "").upper()
            cwes += listed_cwes(taxon) if is_cwe else find_cwes(taxon)
        return cwes

    def _read_rule(self, name: str | None, rule: JsonObject, component: JsonObject) -> Rule:
        name = name or as_text(rule.get("id"), 1000)
        properties = as_object(rule.get("properties"))
        summary = read_message(rule.get("shortDescription"), MAX_RULE_TEXT)
        description = read_message(rule.get("fullDescription"), MAX_RULE_TEXT)
        advice = read_message(rule.get("help"), MAX_RULE_TEXT)
        link = as_text(rule.get("helpUri"), MAX_RULE_TEXT)
        targets = [as_object(relation).get("target") for relation in as_list(rule.get("relationships"))]
        cwes = [*property_cwes(properties), *self.taxa_cwes(targets)] or find_cwes(name, summary, description)
        return Rule(
            id=name,
            summary=None if summary and name and summary.endswith(name) else summary,  # "Semgrep Finding: <id>"
            description=description,
            help=_help_text(None if advice == description else advice, link),
            security_severity=security_severity(properties),
            level=as_severity(as_object(rule.get("defaultConfiguration")).get("level")),
            confidence=confidence(properties),
            categories=[tag for tag in as_texts(properties.get("tags")) if _CATEGORY.fullmatch(tag)][:20],
            cwes=list(dict.fromkeys(cwes))[:20],
            messages=(as_object(rule.get("messageStrings")), as_object(component.get("globalMessageStrings"))),
        )


def _help_text(advice: str | None, link: str | None) -> str | None:
    if advice and link and link not in advice:
        return f"{advice.rstrip()}\n\n{link}"
    return advice or link
