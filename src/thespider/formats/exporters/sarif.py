"""The export as SARIF 2.1.0, masked, and within the rules and limits of GitHub code scanning."""

import hashlib
from urllib.parse import quote

import msgspec

from thespider import __version__
from thespider.formats.exporters.common import findings_of, gathered, masked_prose, models_of, place_of
from thespider.formats.importers.values import JsonObject
from thespider.formats.secrets.masking import mask_name

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# Each score is in the band that GitHub, and our own import, read as that severity.
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.0"}
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "none"}
_DISMISSED = ("accepted", "wont_fix", "false_positive")
_MAX_DESCRIPTION = 1000
_MAX_TAGS = 10
_MAX_RELATED = 10
# GitHub takes 10 MB after gzip, so the findings of a large export share this much prose.
_PROSE_BUDGET = 12_000_000


def render_sarif(document: JsonObject, *, successful: bool | None = None) -> str:
    """One rule for each finding, because GitHub takes an alert's title, severity and help from its rule.

    `successful` says whether the review behind the findings was complete, where that is known.
    """
    room = _PROSE_BUDGET // max(len(document["findings"]), 1) // 3
    rules, results = [], []
    for index, finding in enumerate(findings_of(document)):
        rule, result = _rule_and_result(finding, index, room)
        rules.append(msgspec.Raw(msgspec.json.encode(rule)))
        results.append(msgspec.Raw(msgspec.json.encode(result)))
    driver = {"name": "TheSpider", "semanticVersion": __version__, "rules": rules}
    run: JsonObject = {"tool": {"driver": driver}, "results": results}
    if successful is not None:
        run["invocations"] = [{"executionSuccessful": successful}]
    return msgspec.json.encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}).decode() + "\n"


def _rule_and_result(finding: JsonObject, index: int, room: int) -> tuple[JsonObject, JsonObject]:
    title, evidence, impact, recommendation, _ = masked_prose(finding)
    title = _clipped(title, 255)
    severity, status = finding["canonical_severity"], finding["status"]
    identity = hashlib.sha256(finding["fingerprint"].encode()).hexdigest()
    is_security = finding.get("profiles_seen") != ["bugs"]
    cwes = [f"external/cwe/{cwe.lower()}" for cwe in gathered(finding, "cwes")]
    rule = {
        "id": f"thespider/{identity[:16]}",
        "shortDescription": {"text": title},
        "fullDescription": {"text": _clipped(impact, min(room, _MAX_DESCRIPTION)) or title},
        "help": {"text": _clipped(recommendation, room) or title},
        "defaultConfiguration": {"level": _LEVELS[severity]},
        "properties": {
            "tags": list(dict.fromkeys(["security" if is_security else "correctness", *cwes]))[:_MAX_TAGS],
            **({"security-severity": _SCORES[severity]} if is_security else {}),
        },
    }
    path, line = place_of(finding)
    message = evidence if evidence.startswith(title) else f"{title.removesuffix('.')}.\n\n{evidence}".strip()
    result = {
        "ruleId": rule["id"],
        "ruleIndex": index,
        "level": _LEVELS[severity],
        # `[text](target)` would be a link of the model's choosing.
        "message": {"text": _clipped(message, len(title) + room).replace("](", "] (")},
        # GitHub refuses a result with no location, so the repository's root stands in.
        "locations": [_location(path or ".", line)],
        "partialFingerprints": {"primaryLocationLineHash": f"{identity[:16]}:1"},
        "properties": {
            "findingId": finding["id"],
            "severity": severity,
            "status": status,
            "likelihood": finding.get("likelihood"),
            "models": models_of(finding),
            "webUrl": finding.get("web_url"),
        },
    }
    cited = (file for report in finding["reports"] for file in report.get("files") or [])
    others = {mask_name(file["path"]): file.get("line") for file in cited}
    if related := [_location(*place) for place in others.items() if place[0] != path][:_MAX_RELATED]:
        result["relatedLocations"] = [{"id": number, **place} for number, place in enumerate(related, 1)]
    if status in _DISMISSED:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": f"triaged as {status}"}]
    if status == "fixed":
        result["baselineState"] = "absent"
    return rule, result


def _location(path: str, line: int | None) -> JsonObject:
    line = line or 1
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(path.lstrip("/") or ".")},
            "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
        }
    }


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
