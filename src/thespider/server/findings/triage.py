"""A person's decisions on findings."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Len

from thespider.schemas.enums import Status
from thespider.schemas.findings import Change
from thespider.schemas.options import Options
from thespider.schemas.reports import Name
from thespider.server.audit_log.service import log_action
from thespider.server.context import RequestContext
from thespider.server.errors import bad_request, conflict, forbidden
from thespider.server.findings.scoring.rescore import catch_up_if_small
from thespider.server.findings.store.lock import lock_project
from thespider.server.findings.store.model import DISMISSING, FindingRow, cited_code, joined
from thespider.server.findings.store.reports import decode_report
from thespider.server.findings.store.unit_of_work import Decider, UnitOfWork

# Whether a person who chooses a status holds the finding to be real.
JUDGEMENTS: dict[Status, bool] = {
    "triaged": True,
    "accepted": True,
    "wont_fix": True,
    "fixed": True,
    "false_positive": False,
}
ACCEPTED_RISKS = ("accepted", "wont_fix")
QUIETING = (*ACCEPTED_RISKS, "false_positive", "fixed")

# Not code that the finding has left behind: before it took its present place, or at a merge base that is older.
_COVER_EDITS = """
WITH covered AS (
    UPDATE sightings s SET on_other_code = false WHERE finding_id = ANY ($1) AND on_other_code AND NOT EXISTS (
        SELECT FROM campaigns own JOIN campaigns base ON base.root_id = own.root_id AND base.kind = 'base'
        JOIN sightings there ON there.campaign_id = base.id AND there.finding_id = s.finding_id
        WHERE own.id = s.campaign_id AND there.on_other_code)
    RETURNING finding_id, campaign_id)
SELECT r.finding_id, r.body FROM covered JOIN findings f ON f.id = covered.finding_id
JOIN slices s ON s.campaign_id = covered.campaign_id
JOIN reports r ON r.finding_id = f.id AND r.slice_id = coalesce(s.reused_from, s.id)
WHERE covered.campaign_id >= (SELECT root_id FROM campaigns WHERE id = f.placed_by)"""

Text = Annotated[str, Len(0, 100_000)]
Link = Annotated[str, Len(1, 2000)]


@dataclass(kw_only=True)
class Decision(Options):
    status: Status
    reason: Text | None = None
    notes: Text | None = None
    commits: Annotated[list[Name], Len(0, 1000)] = field(default_factory=list)
    decider: Annotated[str, Len(0, 255)] | None = None  # the caller's email address if it is left out
    pr_url: Link | None = None
    ticket_url: Link | None = None


def decider_of(context: RequestContext, name: str | None = None) -> Decider:
    caller = context.caller
    return Decider(name or caller.email, caller.user_id, caller.user_number if caller.kind == "session" else None)


async def open_for_change(context: RequestContext, ids: list[int]) -> tuple[UnitOfWork, list[FindingRow]]:
    """Wait for the matcher, so that neither overwrites the other, and refuse tombstones."""
    await lock_project(context.db, context.project["id"])
    work = UnitOfWork(context.db, context.project["workspace_id"], context.project["id"])
    findings = await work.require(dict.fromkeys(ids))
    for finding in findings:
        if finding.merged_into:
            message = f"Finding {finding.id} was merged into finding {finding.merged_into}; use that one"
            raise conflict(message, "merged_finding_not_triageable")
    return work, findings


async def require_right_to(context: RequestContext, status: Status) -> None:
    if status in ACCEPTED_RISKS and not context.caller.has_role(context.project["workspace_id"], "admin"):
        query = "SELECT admins_accept_risk FROM projects WHERE id = $1"
        if await context.db.fetchval(query, context.project["id"]):
            raise forbidden(f"This project reserves `{status}` for the workspace's admins")


async def triage(context: RequestContext, ids: list[int], decision: Decision) -> list[Change]:
    """All of the findings, or none."""
    _check(decision)
    await require_right_to(context, decision.status)
    work, findings = await open_for_change(context, ids)
    decider, status = decider_of(context, decision.decider), decision.status
    ids = [finding.id for finding in findings]
    changes: list[Change] = [
        {
            "finding_id": finding.id,
            "from_status": finding.status,
            "to_status": status,
            "decider": decider.name,
            "actor_user_id": decider.actor_user_id,
            "reason": decision.reason,
            "notes": decision.notes,
            "commits": decision.commits,
        }
        for finding in findings
    ]
    # A dismissal keeps its own reason. Any other would be lost, so it stands in the history.
    notes = decision.notes
    if decision.reason and status != "false_positive":
        notes = f"{notes}\n\nReason: {decision.reason}" if notes else decision.reason
    for finding in findings:
        work.move(finding, status, notes, decider)
        work.taught |= finding.confirmed != JUDGEMENTS.get(status)
        finding.pinned, finding.confirmed = True, JUDGEMENTS.get(status)
        finding.notes = decision.notes or finding.notes
    if status in DISMISSING:
        await _cover_edits(work, ids)
    if status == "false_positive":
        await _record_dismissals(work, ids, decision, decider)
    if decision.commits or decision.pr_url or decision.ticket_url:
        await _record_fixes(work, ids, decision)
    await work.save()
    await catch_up_if_small(work)
    if status in QUIETING:
        details: dict[str, Any] = {"finding_ids": ids, "status": status, "decider": decider.name}
        await log_action(context, "finding.triage", work.workspace_id, project_id=work.project_id, **details)
    return changes


def _check(decision: Decision) -> None:
    if decision.status == "false_positive" and not (decision.reason or "").strip():
        raise bad_request("A false positive needs a reason", "reason_required_for_false_positive")
    if decision.commits and decision.status != "fixed":
        raise bad_request("Commits go only with the status `fixed`", "commit_requires_fixed_status")
    check_links(decision.pr_url, decision.ticket_url)


def check_links(*links: str | None) -> None:
    if any(link and not link.lower().startswith(("https://", "http://")) for link in links):
        raise bad_request("A link to a pull request or a ticket must start with https:// or http://")


async def _cover_edits(work: UnitOfWork, ids: list[int]) -> None:
    """Extend a dismissal to the other code on which the finding has failed a gate, so that this gate now passes."""
    for record in await work.db.fetch(_COVER_EDITS, ids):
        finding, cited = work.findings[record["finding_id"]], decode_report(record["body"]).files
        if cited and (code := cited_code(cited[0])):
            finding.decided_edits = joined(finding.decided_edits, [code])


async def _record_dismissals(work: UnitOfWork, ids: list[int], decision: Decision, decider: Decider) -> None:
    await work.db.execute(
        """INSERT INTO dismissals (workspace_id, finding_id, reason, decider, applies_until_commit)
           SELECT $1, finding, $3, $4, (SELECT commit FROM campaigns WHERE id = campaign)
           FROM unnest($2::bigint[], $5::bigint[]) dismissed (finding, campaign)""",
        *(work.workspace_id, ids, decision.reason, decider.name, [work.findings[id].last_campaign_id for id in ids]),
    )


async def _record_fixes(work: UnitOfWork, ids: list[int], decision: Decision) -> None:
    await work.db.execute(
        """INSERT INTO fixes (workspace_id, finding_id, status, description, pr_url, ticket_url, commits)
           SELECT $1, unnest($2::bigint[]), $3, $4, $5, $6, $7""",
        *(work.workspace_id, ids, "resolved" if decision.status == "fixed" else "proposed", decision.notes),
        *(decision.pr_url, decision.ticket_url, decision.commits),
    )
