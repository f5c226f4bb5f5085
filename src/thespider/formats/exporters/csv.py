"""The export as CSV: one masked row a finding, and no cell that a spreadsheet would run."""

import csv
import io
import re

from thespider.formats.exporters.common import findings_of, gathered, masked_prose, models_of, place_of
from thespider.formats.importers.values import JsonObject
from thespider.formats.secrets.masking import mask_name
from thespider.schemas.text import printable

COLUMNS = (
    *("id", "severity", "status", "likelihood", "title", "file", "line", "cwes", "categories", "models", "reports"),
    *("bucket", "first_seen_at", "last_seen_at", "evidence", "impact", "recommendation", "fingerprint", "web_url"),
)
MAX_CELL = 32_000  # Excel spills a longer cell into the next row
# Also after a semicolon or a line break, where a spreadsheet with another separator starts a cell.
_FORMULA = re.compile(r"""(?:^|(?<=[;\n]))(?=(?>(?:[^\S\n]|")*)[=+\-@＝＋－＠])""")


def render_csv(document: JsonObject) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(COLUMNS)
    writer.writerows(map(_cell, _row(finding)) for finding in findings_of(document))
    return output.getvalue()


def _row(finding: JsonObject) -> list[object]:
    title, *texts, categories = masked_prose(finding)
    return [
        *(finding.get(key) for key in ("id", "canonical_severity", "status", "likelihood")),
        title,
        *place_of(finding),
        ", ".join(gathered(finding, "cwes")),
        categories,
        ", ".join(models_of(finding)),
        len(finding["reports"]),
        mask_name(finding.get("bucket_code") or ""),
        *(finding.get(key) for key in ("first_seen_at", "last_seen_at")),
        *texts,
        *(finding.get(key) for key in ("fingerprint", "web_url")),
    ]


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value
    if not (text[:1].isalnum() and text.isprintable() and ";" not in text):
        text = _FORMULA.sub("'", printable(text.replace("\r\n", "\n").replace("\t", "    "), keep="\n").lstrip("\n"))
    return text if len(text) <= MAX_CELL else text[:MAX_CELL] + "…"
