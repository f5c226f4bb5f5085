"""What the SARIF, CSV and Markdown writers each need from a finding of the export document."""

from collections.abc import Iterator
from typing import NamedTuple

from thespider.formats.importers.values import JsonObject, objects
from thespider.formats.secrets.masking import make_masker, mask_name


class Prose(NamedTuple):
    title: str
    evidence: str
    impact: str
    recommendation: str
    categories: str


def findings_of(document: JsonObject) -> Iterator[JsonObject]:
    return objects(document["findings"], "findings")


def place_of(finding: JsonObject) -> tuple[str | None, int | None]:
    """Where its code is now, masked."""
    place = finding.get("location") or {"path": finding.get("primary_file"), "line": finding.get("primary_line")}
    return place["path"] and mask_name(place["path"]), place.get("line")


def gathered(finding: JsonObject, key: str) -> list[str]:
    """The distinct values of one of its reports' arrays, such as `cwes`."""
    return list(dict.fromkeys(value for report in finding["reports"] for value in report.get(key) or []))


def models_of(finding: JsonObject) -> list[str]:
    return sorted({mask_name(report["model_code"]) for report in finding["reports"]})


def masked_prose(finding: JsonObject) -> Prose:
    """Each text from the first report that has it, starting with the report that gave the finding its title."""
    title = finding["canonical_title"]
    reports = sorted(finding["reports"], key=lambda report: report.get("title") != title)
    keys = ("evidence", "impact", "recommendation")
    texts = [title, *(next((report[key] for report in reports if report.get(key)), "") for key in keys)]
    texts.append(", ".join(gathered(finding, "categories")))
    quotes = [file["quote"] for report in reports for file in report.get("files") or [] if file.get("quote")]
    return Prose(*map(make_masker([*quotes, *texts]), texts))
