"""The export as one masked Markdown document: an overview, then each finding with its reports."""

from thespider.formats import markdown
from thespider.formats.exported import models_of, place_of
from thespider.formats.report_markdown import report_blocks
from thespider.formats.secrets import mask_document
from thespider.formats.values import Json
from thespider.wire.vocabulary import SEVERITIES


def markdown_export(document: Json) -> str:
    findings = [mask_document(finding) for finding in document["findings"]]
    severities = [finding["canonical_severity"] for finding in findings]
    counts = ", ".join(f"{severities.count(word)} {word}" for word in SEVERITIES if word in severities)
    filters = ", ".join(f"{key}={value}" for key, value in document["filters"].items() if value is not None)
    blocks = [
        markdown.heading(1, f"Findings of {document['project']['name']}"),
        markdown.facts([("exported", document["exportedAt"]), ("filters", filters), ("findings", counts or "none")]),
    ]
    if findings:
        rows = (
            (finding["id"], finding["canonical_severity"], finding["status"], finding["canonical_title"], _at(finding))
            for finding in findings
        )
        blocks.append(markdown.table(("id", "severity", "status", "title", "place"), rows))
    for finding in findings:
        blocks += _finding(finding)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _finding(finding: Json) -> list[str]:
    likelihood = finding.get("likelihood")
    return [
        markdown.heading(2, f"Finding {finding['id']}: {finding['canonical_title']}"),
        markdown.facts(
            [
                ("severity", finding["canonical_severity"]),
                ("status", finding["status"]),
                ("likelihood", None if likelihood is None else f"{likelihood:.0%}"),
                ("place", _at(finding)),
                ("models", ", ".join(models_of(finding))),
                ("link", finding.get("web_url")),
            ]
        ),
        *(block for report in finding["reports"] for block in report_blocks(report)),
    ]


def _at(finding: Json) -> str | None:
    path, line = place_of(finding)
    return markdown.citation(path, line) if path else None
