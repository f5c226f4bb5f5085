"""Short ways to write reviewers' reports."""

from itertools import count

from msgspec.structs import replace

from thespider.matching import ReportSummary
from thespider.schemas.advisories import read_advisory
from thespider.schemas.reports import Citation

_slice_ids = count(1)


def report(line, title="SQL injection in get_user", cwe=89, *, path="db.ts", text="", also=(), **facts):
    own = {name: facts.pop(name) for name in ("rule", "tool_fingerprint", "confidence", "severity") if name in facts}
    own["advisory"] = read_advisory(own.get("rule"), title, text)
    return ReportSummary(
        reviewer="",
        scanner=False,
        by_rule=False,
        slice_id=0,
        campaign_id=0,
        title=title,
        text=text,
        cwes=[f"CWE-{cwe}"] if cwe else [],
        files=[Citation(path=path, line=line, **facts), *also] if path else [],
        **{"severity": "high", **own},
    )


def code(quote, blob="v1", symbol="get_user"):
    """What a worker adds to a citation."""
    return {"quote": quote, "anchor": "".join(quote.split()), "blob": blob, "symbol": symbol, "grounded": True}


def review(reviewer, *reports, campaign=1):
    slice_id = next(_slice_ids)
    return [replace(summary, reviewer=reviewer, slice_id=slice_id, campaign_id=campaign) for summary in reports]


def scan(*reports, campaign=1, tool="tool"):
    results = review(tool, *reports, campaign=campaign)
    return [replace(summary, scanner=True, by_rule=True, rule=summary.rule or "rule") for summary in results]
