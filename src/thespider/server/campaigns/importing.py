"""Storing imported files as a campaign whose slices have already ended."""

from thespider.schemas.campaigns import Project
from thespider.schemas.claims import MAX_REPORTS
from thespider.schemas.plans import Import
from thespider.server.campaigns.planning import next_campaign_id
from thespider.server.campaigns.submissions import submit, wake_matcher
from thespider.server.db.pool import Db
from thespider.server.errors import ApiError
from thespider.server.findings.inputs import Submission


async def start_import(db: Db, project: Project, user_id: str, imported: Import) -> int:
    counts = [len(file.reports) + sum(len(finding.reports) for finding in file.findings) for file in imported.files]
    if sum(counts) > MAX_REPORTS:
        message = f"An import holds at most {MAX_REPORTS:,} reports, and this has {sum(counts):,}; import it in parts"
        raise ApiError(413, "bad_request", message)
    campaign_id, workspace_id = await next_campaign_id(db), project["workspace_id"]
    await db.execute(
        """INSERT INTO campaigns (id, workspace_id, project_id, root_id, kind, profile, branch, commit, complete,
                                  user_id)
           VALUES ($1, $2, $3, $1, 'import', $4, $5, $6, $7, $8)""",
        *(campaign_id, workspace_id, project["id"], imported.profile, imported.branch or project["default_branch"]),
        *(imported.commit, imported.complete, user_id),
    )
    for file, count in zip(imported.files, counts, strict=True):
        slice_id = await db.fetchval(
            """INSERT INTO slices (workspace_id, project_id, campaign_id, root_id, bucket_code, pass_code, pass_name,
                                   model_code, model_name, scanner, files, status, failure, message, final,
                                   report_count)
               VALUES ($1, $2, $3, $3, 'import', 'general', 'General', $4, $5, true, '[]', 'matching', $6, $7, true, $8)
               RETURNING id""",
            *(workspace_id, project["id"], campaign_id, file.model_code, file.model_name),
            *(None if file.failure is None else "crashed", file.failure, count),
        )
        await submit(db, workspace_id, slice_id, Submission(reports=file.reports, findings=file.findings))
    await wake_matcher(db)
    return campaign_id
