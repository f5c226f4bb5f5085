"""One report in Markdown, for the packet and the Markdown export."""

from thespider.formats import markdown
from thespider.formats.importers.values import JsonObject
from thespider.schemas.enums import TEXTS


def report_blocks(report: JsonObject) -> list[str]:
    files = report.get("files") or []
    cvss = (report.get("cvss_v4_score"), report.get("cvss_v4_vector"))
    blocks = [
        markdown.heading(3, f"Report {report['id']}: {report.get('title') or ''}"),
        markdown.facts(
            [
                ("model", report.get("model_code")),
                ("pass", report.get("pass_code")),
                ("rule", report.get("rule")),
                ("severity", report.get("severity")),
                ("confidence", report.get("confidence")),
                ("CVSS", " ".join(str(part) for part in cvss if part is not None)),
                ("categories", ", ".join(report.get("categories") or [])),
                ("CWEs", ", ".join(report.get("cwes") or [])),
                ("files", ", ".join(map(_place, files))),
            ]
        ),
    ]
    for key, label in TEXTS.items():
        if text := report.get(key):
            blocks += [f"**{label}**", markdown.block(text)]
    return blocks


def _place(file: JsonObject) -> str:
    place = markdown.citation(file["path"], file.get("line"))
    return f"{place} (not found in the code)" if file.get("grounded") is False else place
