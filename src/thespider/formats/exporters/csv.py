"""The export as CSV: one masked row a finding, and no cell that a spreadsheet would run."""

import csv
import io
import re

from thespider.formats.exporters.common import (
    collect_values,
    current_location,
    iter_findings,
    masked_prose,
    model_codes,
)
from thespider.formats.importers.values import JsonObject
from thespider.formats.secrets.masking import mask_name
from thespider.schemas.text import printable

COLUMNS = (
    "id", "severity", "status", "likelihood", "title", "file", "line", "cwes", "categories", "models", "reports",
    "bucket", "first_seen_at", "last_seen_at", "evidence", "impact", "recommendation", "fingerprint", "web_url",
)  # fmt: skip
MAX_CELL = 32_000  # Excel spills a longer cell into the next row
# Also after a semicolon or a line break, where a spreadsheet with another separator starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=[;\n]))(?=(?>(?:[^\S\n]|")*)[=+\-@＝＋－＠])""")


def render_csv(document: JsonObject) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(COLUMNS)
    writer.writerows(map(_cell, _row(finding)) for finding in iter_findings(document))
    return output.getvalue()


def _row(finding: JsonObject) -> list[object]:
    """Return the finding's values in the order of COLUMNS."""
    prose = masked_prose(finding)
    path, line = current_location(finding)
    return [
        finding.get("id"),
        finding.get("canonical_severity"),
        finding.get("status"),
        finding.get("likelihood"),
        prose.title,
        path,
        line,
        ", ".join(collect_values(finding, "cwes")),
        prose.categories,
        ", ".join(model_codes(finding)),
        len(finding["reports"]),
        mask_name(finding.get("bucket_code") or ""),
        finding.get("first_seen_at"),
        finding.get("last_seen_at"),
        prose.evidence,
        prose.impact,
        prose.recommendation,
        finding.get("fingerprint"),
        finding.get("web_url"),
    ]


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value
    is_plain = text[:1].isalnum() and text.isprintable() and ";" not in text
    if not is_plain:
        text = printable(text.replace("\r\n", "\n").replace("\t", "    "), keep="\n").lstrip("\n")
        text = _FORMULA.sub("'", text)
    return text if len(text) <= MAX_CELL else text[:MAX_CELL] + "…"
