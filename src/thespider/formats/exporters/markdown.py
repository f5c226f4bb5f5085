"""The export as one masked Markdown document: an overview, then each finding with its reports."""

from collections import Counter

from thespider.formats import markdown
from thespider.formats.exporters.common import current_location, iter_findings, model_codes
from thespider.formats.exporters.report_markdown import report_blocks
from thespider.formats.importers.values import JsonObject
from thespider.formats.secrets.masking import mask_document
from thespider.schemas.enums import SEVERITIES


def render_markdown(document: JsonObject) -> str:
    rows = []
    sections = []
    severities = Counter[str]()
    for finding in map(mask_document, iter_findings(document)):
        severity = finding["canonical_severity"]
        place = _cite_location(finding)
        severities[severity] += 1
        rows.append((finding["id"], severity, finding["status"], finding["canonical_title"], place))
        sections.append("\n\n".join(filter(None, _finding_blocks(finding, place))))
    counts = ", ".join(f"{severities[severity]} {severity}" for severity in SEVERITIES if severity in severities)
    filters = ", ".join(f"{key}={value}" for key, value in document["filters"].items() if value is not None)
    overview = [
        markdown.heading(1, f"Findings of {document['project']['name']}"),
        markdown.facts([("exported", document["exportedAt"]), ("filters", filters), ("findings", counts or "none")]),
    ]
    if rows:
        overview.append(markdown.table(("id", "severity", "status", "title", "place"), rows))
    return "\n\n".join(overview + sections) + "\n"


def _finding_blocks(finding: JsonObject, place: str | None) -> list[str]:
    likelihood = finding.get("likelihood")
    blocks = [
        markdown.heading(2, f"Finding {finding['id']}: {finding['canonical_title']}"),
        markdown.facts(
            [
                ("severity", finding["canonical_severity"]),
                ("status", finding["status"]),
                ("likelihood", None if likelihood is None else f"{likelihood:.0%}"),
                ("place", place),
                ("models", ", ".join(model_codes(finding))),
                ("link", finding.get("web_url")),
            ]
        ),
    ]
    for report in finding["reports"]:
        blocks += report_blocks(report)
    return blocks


def _cite_location(finding: JsonObject) -> str | None:
    path, line = current_location(finding)
    return markdown.citation(path, line) if path else None
