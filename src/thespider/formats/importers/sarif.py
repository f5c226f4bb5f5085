"""Reading a SARIF 2.1.0 log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from thespider.formats.importers.paths import HasFile, has_no_file
from thespider.formats.importers.placeholders import without_placeholders
from thespider.formats.importers.sarif_locations import Locations, element
from thespider.formats.importers.sarif_rules import (
    Rule,
    Rules,
    confidence,
    message_text,
    property_cwes,
    security_severity,
    text_of,
)
from thespider.formats.importers.semgrep import WITHHELD
from thespider.formats.importers.titles import advisory_title, title_for
from thespider.formats.importers.values import (
    InvalidFile,
    JsonObject,
    as_list,
    as_object,
    as_severity,
    as_text,
    cwes_in,
    objects,
)
from thespider.schemas.advisories import package_name, read_advisory
from thespider.schemas.enums import Severity
from thespider.schemas.plans import ImportedFile
from thespider.schemas.reports import Citation, Report

_LOCATION_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.){1,200})\]\((\d{1,9})\)")


@dataclass(frozen=True)
class Notification:
    """Something that a tool says about its own run."""

    level: str
    message: str
    paths: list[str]


def read_sarif(
    log: JsonObject, root: str | None, *, complete: bool = False, has_file: HasFile = has_no_file
) -> ImportedFile:
    """A log that is to be `complete` fails on any error, such as a file that its tool could not parse."""
    if not str(log.get("version", "2.1")).startswith("2.1"):
        raise InvalidFile(f"it is SARIF {as_text(log['version'], 20)}, and only 2.1.0 can be read")
    if log["runs"] is None:
        return ImportedFile(
            model_code="sarif", model_name="sarif", failure="the log has no runs: its tool did not start"
        )
    runs = list(objects(log["runs"], "runs"))
    tools = "+".join(dict.fromkeys(map(_tool, runs)))[:255] or "sarif"
    imported = ImportedFile(model_code=tools, model_name=tools)
    for number, run in enumerate(runs):
        imported.failure = imported.failure or _failure(run, complete)
        if run.get("results") is None:
            continue
        locations = Locations(run, _tool(run), root)
        reports = _reports(run, number, locations)
        if folder := locations.better_root(has_file):
            reports.clear()  # a large log's would otherwise be held twice
            reports = _reports(run, number, Locations(run, _tool(run), folder))
        for report in reports:
            report.files = without_placeholders(report.files, has_file)
        imported.reports += reports
        imported.skipped += len(run["results"]) - len(reports)
    return imported


def notifications(run: JsonObject, root: str | None) -> Iterator[Notification]:
    kinds, locations = Rules(run, "notifications"), Locations(run, _tool(run), root)
    for call in map(as_object, as_list(run.get("invocations"))):
        for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notification in map(as_object, as_list(call.get(key))):
                kind = kinds.find(as_object(notification.get("descriptor")))
                yield Notification(
                    level=as_text(notification.get("level")) or ("error" if kind.level == "high" else "warning"),
                    message=(message_text(notification.get("message"), kind) or kind.id or "no cause given")[:300],
                    paths=[citation.path for citation in _citations(notification, locations)],
                )


def rule_ids(log: JsonObject) -> list[str]:
    return sorted({name for run in log["runs"] for name in Rules(run).enabled()})


def _tool(run: JsonObject) -> str:
    return (as_text(as_object(as_object(run.get("tool")).get("driver")).get("name")) or "sarif").strip()


def _failure(run: JsonObject, complete: bool) -> str | None:
    verdicts = [as_object(call).get("executionSuccessful") for call in as_list(run.get("invocations"))]
    if not complete and run.get("results") is not None and all(verdict is True for verdict in verdicts):
        return None
    errors = [": ".join([*note.paths[:1], note.message]) for note in notifications(run, None) if note.level == "error"]
    if errors or False in verdicts:
        return f"{_tool(run)} failed: {' '.join(errors[:3]) or 'its log gives no cause'}"
    return None if run.get("results") is not None else f"{_tool(run)} did not finish: its log has no `results`"


def _reports(run: JsonObject, number: int, locations: Locations) -> list[Report]:
    rules = Rules(run)
    return [
        _report(result, rules, locations)
        for result in objects(run["results"], f"runs[{number}].results")
        if result.get("kind") not in ("pass", "notApplicable") and result.get("baselineState") != "absent"
    ]


def _report(result: JsonObject, rules: Rules, locations: Locations) -> Report:
    rule = rules.find(as_object(result.get("rule")), result.get("ruleId"), result.get("ruleIndex"))
    message = headline = message_text(result.get("message"), rule)
    if message and "](" in message:
        headline, message = _LOCATION_LINK.sub(r"\1", message), _with_places(message, result, locations)
    report = Report(
        title=title_for(headline, rule.id, rule.summary),
        severity=rule.security_severity or _level(result, rule),
        confidence=rule.confidence,
        categories=list(rule.categories),
        cwes=list(rule.cwes),
        files=_citations(result, locations),
        evidence=message or rule.description,
        impact=rule.description if message and message != rule.description else None,
        recommendation=text_of(element(result.get("fixes"), 0).get("description")) or rule.help,
        rule=rule.id,
        tool_fingerprint=_fingerprint(result),
        suppression=_suppression(result) if "suppressions" in result else None,
    )
    if not report.files and (target := locations.path(as_object(result.get("analysisTarget")))):
        report.files = [Citation(path=target)]
    if "properties" in result or "taxa" in result:
        properties = as_object(result.get("properties"))
        report.severity = security_severity(properties) or report.severity
        report.confidence = confidence(properties) or report.confidence
        own = [*property_cwes(properties), *rules.taxa_cwes(as_list(result.get("taxa")))]
        report.cwes = list(dict.fromkeys([*report.cwes, *own]))
    report.cwes = report.cwes or cwes_in(message)
    if advisory := read_advisory(rule.id, report.title, message):
        report.advisory = advisory.id
        report.package = advisory.package or _stated_package(result, locations)
        report.title = advisory_title(report.advisory, report.package, rule.summary)
        for citation in report.files:
            citation.symbol = None  # it is a package or an image's layer, which changes with each build
    return report


def _stated_package(result: JsonObject, locations: Locations) -> str | None:
    properties = as_object(result.get("properties"))
    names = [as_text(properties.get(key)) for key in ("packageName", "package", "component", "purl")]
    names += map(locations.package_url, as_list(result.get("locations")))
    return next((package_name(name) for name in names if name), None)


def _level(result: JsonObject, rule: Rule) -> Severity:
    is_failure = result.get("kind") in (None, "fail")
    return as_severity(result.get("level")) or ((rule.level or "medium") if is_failure else "info")


def _citations(result: JsonObject, locations: Locations) -> list[Citation]:
    return [citation for location in as_list(result.get("locations")) if (citation := locations.citation(location))]


def _with_places(message: str, result: JsonObject, locations: Locations) -> str:
    """The message with each link to a related location, `[here](1)`, written as `here (path:line)`."""
    related = {as_text(as_object(place).get("id")): place for place in as_list(result.get("relatedLocations"))}

    def spell(link: re.Match[str]) -> str:
        place = locations.citation(related.get(link[2]))
        return f"{link[1]} ({place.path}:{place.line})" if place and place.line else link[1]

    return _LOCATION_LINK.sub(spell, message, count=100)


def _fingerprint(result: JsonObject) -> str | None:
    # Other partial fingerprints are no identity: gitleaks puts the commit's author there.
    candidates = (
        as_object(result.get("partialFingerprints")).get("primaryLocationLineHash"),
        *as_object(result.get("fingerprints")).values(),
        result.get("correlationGuid"),
    )
    for candidate in candidates:
        if candidate and candidate != WITHHELD:
            return as_text(candidate, 1000)
    return None


def _suppression(result: JsonObject) -> str | None:
    """A suppression counts unless it was rejected or is still under review."""
    for suppression in map(as_object, as_list(result["suppressions"])):
        if suppression.get("status", suppression.get("state")) in (None, "accepted"):
            where = "by a comment in the code" if suppression.get("kind") == "inSource" else "in the tool's settings"
            return as_text(suppression.get("justification")) or f"suppressed {where}"
    return None
