"""What the SARIF, CSV and Markdown writers each need from a finding of the export document."""

from collections.abc import Iterator

import msgspec

from thespider.formats.importers.values import JsonObject, iter_objects
from thespider.formats.secrets.masking import make_masker, mask_name


class Prose(msgspec.Struct, frozen=True):
    title: str
    evidence: str
    impact: str
    recommendation: str
    categories: str


def iter_findings(document: JsonObject) -> Iterator[JsonObject]:
    return iter_objects(document["findings"], "findings")


def current_location(finding: JsonObject) -> tuple[str | None, int | None]:
    """Return the masked path and the line where its code is now."""
    place = finding.get("location") or {"path": finding.get("primary_file"), "line": finding.get("primary_line")}
    path = mask_name(place["path"]) if place["path"] else place["path"]
    return path, place.get("line")


def collect_values(finding: JsonObject, key: str) -> list[str]:
    """Return the distinct values of one of its reports' arrays, such as `cwes`."""
    values: list[str] = []
    for report in finding["reports"]:
        values += report.get(key) or []
    return list(dict.fromkeys(values))


def cited_files(reports: list[JsonObject]) -> Iterator[JsonObject]:
    for report in reports:
        yield from report.get("files") or []


def model_codes(finding: JsonObject) -> list[str]:
    return sorted({mask_name(report["model_code"]) for report in finding["reports"]})


def masked_prose(finding: JsonObject) -> Prose:
    """Take each text from the first report that has it, starting with the one that gave the finding its title."""
    title = finding["canonical_title"]
    reports = sorted(finding["reports"], key=lambda report: report.get("title") != title)
    evidence = _first_text(reports, "evidence")
    impact = _first_text(reports, "impact")
    recommendation = _first_text(reports, "recommendation")
    categories = ", ".join(collect_values(finding, "categories"))
    quotes = [file["quote"] for file in cited_files(reports) if file.get("quote")]
    hide = make_masker([*quotes, title, evidence, impact, recommendation, categories])
    return Prose(hide(title), hide(evidence), hide(impact), hide(recommendation), hide(categories))


def _first_text(reports: list[JsonObject], key: str) -> str:
    return next((report[key] for report in reports if report.get(key)), "")
