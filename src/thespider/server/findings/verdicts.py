"""What verify, retest and refine found out about a finding."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Len

from thespider.schemas.findings import Fix, Judged, Outcome
from thespider.schemas.reports import Citation, FilePath, Name
from thespider.server.context import RequestContext
from thespider.server.db.pool import row
from thespider.server.errors import bad_request, forbidden
from thespider.server.findings.queries.detail import FIX_COLUMNS, VERDICT_COLUMNS
from thespider.server.findings.queries.listing import list_records
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import UnitOfWork
from thespider.server.findings.triage import QUIETING, Link, Text, check_links, decider_of, open_for_change

_OUTCOMES = {"verify": ("upheld", "refuted", "unknown"), "retest": ("fixed", "still_present", "inconclusive")}

# A review that reported the finding without reading the fixed file would be reused, and keep the finding alive.
_END_BLIND_REUSE = """
UPDATE slices SET reuse_key = NULL
WHERE id = ANY (ARRAY(SELECT DISTINCT slice_id FROM reports WHERE finding_id = $1))
  AND reuse_key IS NOT NULL AND context IS NOT NULL AND context -> $2::text IS NULL
  AND NOT EXISTS (SELECT FROM json_array_elements(files) part WHERE part ->> 'path' = $2)"""


@dataclass(kw_only=True)
class NewVerdict:
    task: Literal["verify", "retest"]
    verdict: Outcome
    model_code: Name
    reasoning: Text | None = None
    citation: Citation | None = None  # the guard that refutes it, or where the flaw is now; checked by the worker
    branch: Name | None = None  # of the snapshot that was judged
    commit: Name | None = None
    dirty: bool = False


@dataclass(kw_only=True)
class VerifiedFix:
    """A fix that passed a retest. It is `verified` if it passed the tests too, and otherwise `proposed`."""

    commits: Annotated[list[Name], Len(1, 1000)]
    branch: Name
    path: FilePath | None = None  # the file that holds the fix; by default the finding's
    blob: Name | None = None  # of that file, with the fix
    description: Text | None = None
    pr_url: Link | None = None
    tested: bool = True


async def record_verdict(context: RequestContext, finding_id: int, given: NewVerdict) -> Judged:
    """Verify moves the likelihood and never the status. A retest moves the status, on the home branch."""
    if given.verdict not in _OUTCOMES[given.task]:
        raise bad_request(f"The verdict of a {given.task} is one of {', '.join(_OUTCOMES[given.task])}")
    if given.task == "retest" and context.caller.kind == "ci":
        raise forbidden("A retest can close a finding, which a CI token may not do")
    work, (finding,) = await open_for_change(context, [finding_id])
    if given.task == "verify":
        guard = given.citation
        counts = given.verdict == "upheld" or (
            given.verdict == "refuted" and bool(guard and guard.grounded and guard.quote)
        )
        work.reconsider(finding)
    elif (
        counts := given.verdict != "inconclusive"
        and finding.status not in QUIETING
        and _at_home(context, finding, given)
    ):
        _apply_retest(context, work, finding, given)
    verdict = await context.db.fetchrow(
        f"""INSERT INTO verdicts (workspace_id, finding_id, task, verdict, counts, model_code, reasoning, citation,
                                  branch, commit)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING {VERDICT_COLUMNS}""",
        *(work.workspace_id, finding.id, given.task, given.verdict, counts, given.model_code, given.reasoning),
        *(given.citation, given.branch, given.commit),
    )
    await work.save()
    [record] = await list_records(context.db, work.project_id, [finding.id], context.origin)
    return {"verdict": row(verdict), "finding": record}


def _at_home(context: RequestContext, finding: FindingRow, given: NewVerdict) -> bool:
    return finding.home_branch == (given.branch or "") and (context.services.settings.is_local or not given.dirty)


def _apply_retest(context: RequestContext, work: UnitOfWork, finding: FindingRow, given: NewVerdict) -> None:
    decider = decider_of(context, f"retest by {given.model_code}")
    if given.verdict == "fixed":
        work.move(finding, "fixed", given.reasoning, decider)
        return
    if finding.status == "needs_retest":
        work.move(finding, finding.resumes_as or "new", given.reasoning, decider)
    if given.citation and given.citation.grounded:
        finding.put_at(given.citation)


async def record_fix(context: RequestContext, finding_id: int, fix: VerifiedFix) -> Fix:
    """The finding stays open until a campaign sees that its home branch has the fix."""
    check_links(fix.pr_url)
    work, (finding,) = await open_for_change(context, [finding_id])
    blobs = [fix.blob] if fix.blob and fix.blob != finding.blob else []
    elsewhere = fix.path if fix.path != finding.path or not finding.blob else None
    await context.db.execute(_END_BLIND_REUSE, finding.id, elsewhere or finding.path)
    recorded: Fix = row(
        await context.db.fetchrow(
            f"""INSERT INTO fixes (workspace_id, finding_id, status, description, pr_url, commits, branch, path, blobs)
                VALUES ($1, $2, $9, $3, $4, $5, $6, $7, $8) RETURNING {FIX_COLUMNS}""",
            *(work.workspace_id, finding.id, fix.description, fix.pr_url, fix.commits, fix.branch, elsewhere, blobs),
            "verified" if fix.tested else "proposed",
        )
    )
    finding.pinned, finding.updated_at = True, work.now
    await work.save()
    return recorded
