"""The gate's answer as Markdown, SARIF and GitLab's code quality report."""

import hashlib
import json

from thespider.formats import markdown
from thespider.formats.exporters.sarif import render_sarif
from thespider.schemas.gate import FindingSummary, Gate

MAX_ROWS = 50
MAX_MARKDOWN = 60_000  # GitHub refuses a comment of more than 65,536 characters

_GITLAB_SEVERITIES = {"critical": "blocker", "high": "critical", "medium": "major", "low": "minor", "info": "info"}


def summary(gate: Gate, headline: str, *, linked: bool) -> str:
    """`linked` says whether its readers can reach the server."""
    campaign = gate["campaign"]
    rows = [_row(finding, linked) for finding in gate["findings"][:MAX_ROWS]]
    while len(table := markdown.table(("Severity", "Finding", "Where", "ID"), rows)) > MAX_MARKDOWN:
        rows.pop()
    blocks = [f"### TheSpider: {headline}", *([table] if rows else [])]
    if more := (gate["new"] or 0) - len(rows):
        blocks.append(f"And {more:,} more.")
    scope = f"{campaign['profile'].capitalize()} review of {_inert((campaign['commit'] or 'a folder')[:12])}"
    scope += f" in {_inert(campaign['subfolder'][:200])}" if campaign["subfolder"] else ""
    scope += f", compared with {_inert(campaign['base_commit'][:12])}." if campaign["base_commit"] else "."
    blocks.append(scope + (f" [Campaign {campaign['id']}]({campaign['web_url']})" if linked else ""))
    return "\n\n".join(blocks) + "\n"


def _row(finding: FindingSummary, linked: bool) -> tuple[object, ...]:
    place = finding["path"] and _inert(finding["path"] + (f":{finding['line']}" if finding["line"] else ""))
    number = f"[{finding['id']}]({finding['web_url']})" if linked else finding["id"]
    return finding["severity"], _inert(finding["title"]), place, number


def _inert(text: str) -> str:
    """Nothing in a code span is a link, HTML or a mention. Bots read the raw text, so a word joiner follows `@`."""
    return markdown.code(text.replace("@", "@\u2060"))


def sarif(gate: Gate, *, linked: bool, complete: bool) -> str:
    findings = [
        {
            "id": finding["id"],
            "fingerprint": finding["fingerprint"],
            "canonical_title": finding["title"],
            "canonical_severity": finding["severity"],
            "status": "new",  # whatever fails the gate must not arrive as suppressed
            "location": {"path": finding["path"], "line": finding["line"]},
            "profiles_seen": [gate["campaign"]["profile"]],
            "likelihood": finding["likelihood"],
            "web_url": finding["web_url"] if linked else None,
            "reports": [{"model_code": code, "cwes": finding["cwes"]} for code in finding["models"]],
        }
        for finding in gate["findings"]
    ]
    return render_sarif({"findings": findings}, successful=complete)


def code_quality(gate: Gate) -> str:
    issues = [
        {
            "description": finding["title"],
            "check_name": f"thespider/{next(iter(finding['cwes']), gate['campaign']['profile'])}",
            "fingerprint": hashlib.sha256(finding["fingerprint"].encode()).hexdigest(),
            "severity": _GITLAB_SEVERITIES[finding["severity"]],
            "location": {"path": finding["path"] or ".", "lines": {"begin": finding["line"] or 1}},
        }
        for finding in gate["findings"]
    ]
    return json.dumps(issues) + "\n"
