"""The export as one masked Markdown document: an overview, then each finding with its reports."""

from collections import Counter

from thespider.formats import markdown
from thespider.formats.exporters.common import findings_of, models_of, place_of
from thespider.formats.exporters.report_markdown import report_blocks
from thespider.formats.importers.values import JsonObject
from thespider.formats.secrets.masking import mask_document
from thespider.schemas.enums import SEVERITIES


def render_markdown(document: JsonObject) -> str:
    rows, sections, severities = [], [], Counter[str]()
    for finding in map(mask_document, findings_of(document)):
        severity, place = finding["canonical_severity"], _at(finding)
        severities[severity] += 1
        rows.append((finding["id"], severity, finding["status"], finding["canonical_title"], place))
        sections.append("\n\n".join(filter(None, _finding(finding, place))))
    counts = ", ".join(f"{severities[word]} {word}" for word in SEVERITIES if word in severities)
    filters = ", ".join(f"{key}={value}" for key, value in document["filters"].items() if value is not None)
    overview = [
        markdown.heading(1, f"Findings of {document['project']['name']}"),
        markdown.facts([("exported", document["exportedAt"]), ("filters", filters), ("findings", counts or "none")]),
    ]
    if rows:
        overview.append(markdown.table(("id", "severity", "status", "title", "place"), rows))
    return "\n\n".join(overview + sections) + "\n"


def _finding(finding: JsonObject, place: str | None) -> list[str]:
    likelihood = finding.get("likelihood")
    return [
        markdown.heading(2, f"Finding {finding['id']}: {finding['canonical_title']}"),
        markdown.facts(
            [
                ("severity", finding["canonical_severity"]),
                ("status", finding["status"]),
                ("likelihood", None if likelihood is None else f"{likelihood:.0%}"),
                ("place", place),
                ("models", ", ".join(models_of(finding))),
                ("link", finding.get("web_url")),
            ]
        ),
        *(block for report in finding["reports"] for block in report_blocks(report)),
    ]


def _at(finding: JsonObject) -> str | None:
    path, line = place_of(finding)
    return markdown.citation(path, line) if path else None
