"""Reading a SARIF 2.1.0 log."""

import re
from collections.abc import Iterator

import msgspec

from thespider.formats.importers.paths import HasFile, has_no_file
from thespider.formats.importers.placeholders import without_placeholders
from thespider.formats.importers.sarif_locations import Locations, element
from thespider.formats.importers.sarif_rules import (
    Rule,
    Rules,
    confidence,
    message_text,
    property_cwes,
    read_message,
    security_severity,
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
    find_cwes,
    iter_objects,
)
from thespider.schemas.advisories import package_name, read_advisory
from thespider.schemas.enums import Severity
from thespider.schemas.plans import ImportedFile
from thespider.schemas.reports import Citation, Report

_LOCATION_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.){1,200})\]\((\d{1,9})\)")


class Notification(msgspec.Struct, frozen=True):
    """Something that a tool says about its own run."""

    level: str
    message: str
    paths: list[str]


def read_sarif(
    log: JsonObject, root: str | None, *, complete: bool = False, has_file: HasFile = has_no_file
) -> ImportedFile:
    """Read a log. One that is to be `complete` fails on any error, such as a file that could not be parsed."""
    if not str(log.get("version", "2.1")).startswith("2.1"):
        raise InvalidFile(f"it is SARIF {as_text(log['version'], 20)}, and only 2.1.0 can be read")
    if log["runs"] is None:
        return ImportedFile(
            model_code="sarif", model_name="sarif", failure="the log has no runs: its tool did not start"
        )
    runs = list(iter_objects(log["runs"], "runs"))
    tools = "+".join(dict.fromkeys(map(_tool_name, runs)))[:255] or "sarif"
    imported = ImportedFile(model_code=tools, model_name=tools)
    for number, run in enumerate(runs):
        imported.failure = imported.failure or _read_failure(run, complete)
        if run.get("results") is None:
            continue
        locations = Locations(run, _tool_name(run), root)
        reports = _read_reports(run, number, locations)
        if folder := locations.better_root(has_file):
            reports.clear()  # a large log's would otherwise be held twice
            reports = _read_reports(run, number, Locations(run, _tool_name(run), folder))
        for report in reports:
            report.files = without_placeholders(report.files, has_file)
        imported.reports += reports
        imported.skipped += len(run["results"]) - len(reports)
    return imported


def notifications(run: JsonObject, root: str | None) -> Iterator[Notification]:
    kinds = Rules(run, "notifications")
    locations = Locations(run, _tool_name(run), root)
    for invocation in map(as_object, as_list(run.get("invocations"))):
        for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notification in map(as_object, as_list(invocation.get(key))):
                kind = kinds.find(as_object(notification.get("descriptor")))
                default_level = "error" if kind.level == "high" else "warning"
                yield Notification(
                    level=as_text(notification.get("level")) or default_level,
                    message=(message_text(notification.get("message"), kind) or kind.id or "no cause given")[:300],
                    paths=[citation.path for citation in _read_citations(notification, locations)],
                )


def rule_ids(log: JsonObject) -> list[str]:
    """Return the ids of the rules that the log's runs had enabled."""
    ids: set[str] = set()
    for run in log["runs"]:
        ids.update(Rules(run).enabled())
    return sorted(ids)


def _tool_name(run: JsonObject) -> str:
    return (as_text(as_object(as_object(run.get("tool")).get("driver")).get("name")) or "sarif").strip()


def _read_failure(run: JsonObject, complete: bool) -> str | None:
    """Say why the run failed, if it did."""
    successes = [as_object(invocation).get("executionSuccessful") for invocation in as_list(run.get("invocations"))]
    if not complete and run.get("results") is not None and all(success is True for success in successes):
        return None
    errors = [": ".join([*note.paths[:1], note.message]) for note in notifications(run, None) if note.level == "error"]
    if errors or False in successes:
        return f"{_tool_name(run)} failed: {' '.join(errors[:3]) or 'its log gives no cause'}"
    return None if run.get("results") is not None else f"{_tool_name(run)} did not finish: its log has no `results`"


def _read_reports(run: JsonObject, number: int, locations: Locations) -> list[Report]:
    rules = Rules(run)
    return [
        _read_report(result, rules, locations)
        for result in iter_objects(run["results"], f"runs[{number}].results")
        if result.get("kind") not in ("pass", "notApplicable") and result.get("baselineState") != "absent"
    ]


def _read_report(result: JsonObject, rules: Rules, locations: Locations) -> Report:
    rule = rules.find(as_object(result.get("rule")), result.get("ruleId"), result.get("ruleIndex"))
    message = message_text(result.get("message"), rule)
    headline = message
    if message and "](" in message:
        headline = _LOCATION_LINK.sub(r"\1", message)
        message = _expand_links(message, result, locations)
    report = Report(
        title=title_for(headline, rule.id, rule.summary),
        severity=rule.security_severity or _level(result, rule),
        confidence=rule.confidence,
        categories=list(rule.categories),
        cwes=list(rule.cwes),
        files=_read_citations(result, locations),
        evidence=message or rule.description,
        impact=rule.description if message and message != rule.description else None,
        recommendation=read_message(element(result.get("fixes"), 0).get("description")) or rule.help,
        rule=rule.id,
        tool_fingerprint=_fingerprint(result),
        suppression=_suppression(result) if "suppressions" in result else None,
    )
    if not report.files:
        target = locations.path(as_object(result.get("analysisTarget")))
        report.files = [Citation(path=target)] if target else []
    if "properties" in result or "taxa" in result:
        _apply_properties(report, result, rules)
    report.cwes = report.cwes or find_cwes(message)
    if advisory := read_advisory(rule.id, report.title, message):
        report.advisory = advisory.id
        report.package = advisory.package or _stated_package(result, locations)
        report.title = advisory_title(report.advisory, report.package, rule.summary)
        for citation in report.files:
            citation.symbol = None  # it is a package or an image's layer, which changes with each build
    return report


def _apply_properties(report: Report, result: JsonObject, rules: Rules) -> None:
    """Let what the result itself says override or add to what its rule says."""
    properties = as_object(result.get("properties"))
    report.severity = security_severity(properties) or report.severity
    report.confidence = confidence(properties) or report.confidence
    cwes = [*report.cwes, *property_cwes(properties), *rules.taxa_cwes(as_list(result.get("taxa")))]
    report.cwes = list(dict.fromkeys(cwes))


def _stated_package(result: JsonObject, locations: Locations) -> str | None:
    properties = as_object(result.get("properties"))
    names = [as_text(properties.get(key)) for key in ("packageName", "package", "component", "purl")]
    names += map(locations.package_url, as_list(result.get("locations")))
    return next((package_name(name) for name in names if name), None)


def _level(result: JsonObject, rule: Rule) -> Severity:
    if severity := as_severity(result.get("level")):
        return severity
    if result.get("kind") in (None, "fail"):
        return rule.level or "medium"
    return "info"


def _read_citations(result: JsonObject, locations: Locations) -> list[Citation]:
    return [citation for location in as_list(result.get("locations")) if (citation := locations.citation(location))]


def _expand_links(message: str, result: JsonObject, locations: Locations) -> str:
    """Write each of the message's links to a related location, `[here](1)`, as `here (path:line)`."""
    related = {as_text(as_object(place).get("id")): place for place in as_list(result.get("relatedLocations"))}

    def expand(link: re.Match[str]) -> str:
        place = locations.citation(related.get(link[2]))
        return f"{link[1]} ({place.path}:{place.line})" if place and place.line else link[1]

    return _LOCATION_LINK.sub(expand, message, count=100)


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
    """Return why the result is suppressed. A suppression that was rejected or is under review does not count."""
    for suppression in map(as_object, as_list(result["suppressions"])):
        if suppression.get("status", suppression.get("state")) in (None, "accepted"):
            where = "by a comment in the code" if suppression.get("kind") == "inSource" else "in the tool's settings"
            return as_text(suppression.get("justification")) or f"suppressed {where}"
    return None
