"""The process that turns ended slices into findings, so that no request waits for matching."""

import asyncio
import gc
import logging
import signal
from collections import Counter, defaultdict
from ctypes import c_int64

import asyncpg
import msgspec
import uvloop

from thespider.server.campaigns.submissions import MATCHER_TOPIC
from thespider.server.campaigns.termination import MAX_ATTEMPTS
from thespider.server.coverage.updates import update_coverage
from thespider.server.db.notifications import Notifications, next_notification, notify
from thespider.server.db.pool import DATABASE_AWAY, Database, Db, is_db_unavailable
from thespider.server.findings.ingest.service import ingest_reports
from thespider.server.findings.inputs import CampaignContext, Delivery, Submission
from thespider.server.findings.lifecycle.service import apply_lifecycle
from thespider.server.logs import set_up_logs
from thespider.server.processes import die_with_parent
from thespider.server.settings import Settings
from thespider.server.webhooks.events import queue_campaign_events

log = logging.getLogger("thespider")

POLL_SECONDS = 1
BATCH = 1000  # slices a transaction
BATCH_BYTES = 32 << 20  # of their submissions; one slice alone may have more

_decode = msgspec.json.Decoder(Submission).decode


def main(at_work: c_int64, errors: Counter[int]) -> None:
    """`at_work` is shared, and holds the campaign being matched, or 0. `errors` counts each campaign's failed tries."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server process ends us
    set_up_logs()
    die_with_parent()
    gc.set_threshold(100_000)  # a batch makes many objects and no cycles
    uvloop.run(_serve(Settings.inherited(), at_work, errors))


async def _serve(settings: Settings, at_work: c_int64, errors: Counter[int]) -> None:
    database, hints = await Database.open(settings.runtime_url, size=1), Notifications()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(hints.listen(settings.listen_url))
        with hints.subscribe(MATCHER_TOPIC, backlog=1) as woken:
            while True:
                try:
                    async with database.transaction() as db:
                        waiting = await db.fetch("SELECT * FROM campaigns_to_match()")
                    worked = [await _try(database, settings, campaign, at_work, errors) for campaign in waiting]
                except DATABASE_AWAY as error:
                    log.warning("matching waits for the database: %s", error)
                    waiting, worked = [], []
                if not any(worked):
                    await next_notification(woken, POLL_SECONDS)


async def _try(
    database: Database, settings: Settings, waiting: asyncpg.Record, at_work: c_int64, errors: Counter[int]
) -> bool:
    """False if another process has the project just now, or matching failed."""
    at_work.value = waiting["id"]
    try:
        async with database.transaction(workspace_ids=[waiting["workspace_id"]]) as db:
            if not await db.fetchval("SELECT pg_try_advisory_xact_lock($1)", waiting["project_id"]):
                return False
            if campaign := await _load(db, settings, waiting["id"]):
                await (_match if errors[campaign.id] < MAX_ATTEMPTS else _give_up)(db, settings, campaign)
        del errors[waiting["id"]]
    except asyncpg.TransactionRollbackError:  # a deadlock; the next round tries again
        return False
    except Exception as error:
        if is_db_unavailable(error):
            raise
        log.exception("matching campaign %d failed", waiting["id"])
        errors[waiting["id"]] += 1
        return False
    finally:
        at_work.value = 0
    return True


async def _load(db: Db, settings: Settings, campaign_id: int) -> CampaignContext | None:
    found = await db.fetchrow(
        """SELECT c.id, root_id, c.workspace_id, project_id, default_branch, kind, profile, branch, commit,
                  committed_at, dirty, pull_request, complete, subfolder, c.created_at
           FROM campaigns c JOIN projects p ON p.id = c.project_id WHERE c.id = $1""",
        campaign_id,
    )
    return CampaignContext(**dict(found.items()), on_local_server=settings.is_local) if found else None


async def _match(db: Db, settings: Settings, campaign: CampaignContext) -> None:
    ended = await db.fetch(
        """UPDATE slices SET status = CASE WHEN failure IS NULL THEN 'completed'
                                           WHEN final OR attempts >= $2 THEN 'failed' ELSE 'retryable' END
           WHERE status = 'matching'
             AND id = ANY (ARRAY(  -- as a join it would run for each slice, until a new plan's rows are analysed
                 SELECT id FROM (
                     SELECT id, sum(bytes) OVER (ORDER BY id) AS so_far, row_number() OVER (ORDER BY id) AS place
                     FROM (SELECT id, (SELECT coalesce(sum(octet_length(payload)), 0) FROM submissions
                                       WHERE slice_id = s.id) AS bytes
                           FROM slices s WHERE campaign_id = $1 AND status = 'matching' ORDER BY id LIMIT $3) sized
                 ) summed WHERE place = 1 OR so_far <= $4::bigint))
           RETURNING id AS slice_id, bucket_code, pass_code, model_code, scanner, failure, reused_from""",
        *(campaign.id, MAX_ATTEMPTS, BATCH, BATCH_BYTES),
    )
    if ended:
        submitted = await _take_submissions(db, [part["slice_id"] for part in ended])
        in_order = sorted(ended, key=lambda part: part["slice_id"])
        await ingest_reports(
            db, campaign, [Delivery(**dict(p.items()), submission=submitted[p["slice_id"]]) for p in in_order]
        )
    outstanding, finished = await db.fetchrow(
        """SELECT EXISTS (SELECT FROM slices WHERE root_id = c.root_id AND campaign_id = c.id AND outstanding),
                  finished_at IS NOT NULL
           FROM campaigns c WHERE id = $1""",
        campaign.id,
    ) or (True, True)
    if finished and not ended:  # another process got here first
        return
    if not outstanding:
        await apply_lifecycle(db, campaign)
        await notify(db, f"campaign:{campaign.root_id}")
    await db.execute(
        "UPDATE campaigns SET progress_at = now(), finished_at = CASE WHEN NOT $2 THEN now() END WHERE id = $1",
        *(campaign.id, outstanding),
    )
    if not outstanding:
        if campaign.kind == "run" and campaign.branch == campaign.default_branch:
            branch = campaign.default_branch
            await update_coverage(db, campaign.project_id, campaign.profile, branch, is_local=settings.is_local)
        await queue_campaign_events(db, settings, campaign)


async def _take_submissions(db: Db, slice_ids: list[int]) -> defaultdict[int, Submission]:
    submitted = defaultdict[int, Submission](Submission)
    taken = await db.fetch(
        "DELETE FROM submissions WHERE slice_id = ANY ($1) RETURNING id, slice_id, payload", slice_ids
    )
    for _, slice_id, payload in sorted(taken, key=lambda one: one["id"]):
        submission = _decode(payload)
        submitted[slice_id].reports += submission.reports
        submitted[slice_id].findings += submission.findings
    return submitted


async def _give_up(db: Db, settings: Settings, campaign: CampaignContext) -> None:
    """A fault of ours must not hold a campaign open, or let it look clean. Its submissions are kept for a retry."""
    await db.execute(
        """WITH failed AS (
               UPDATE slices SET status = 'failed', failure = 'crashed', unreviewed = NULL,
                      message = 'the server could not match its reports; its log says why'
               WHERE campaign_id = $1 AND status = 'matching' RETURNING id)
           UPDATE campaigns SET finished_at = now()
           WHERE id = $1
             AND NOT EXISTS (SELECT FROM slices WHERE campaign_id = $1 AND outstanding AND status <> 'matching')""",
        campaign.id,
    )
    await notify(db, f"campaign:{campaign.root_id}")
    try:
        async with db.transaction():  # the fault may lie here, and must not undo the ending
            await queue_campaign_events(db, settings, campaign)
    except Exception:
        log.exception("campaign %d ends without its webhook events", campaign.id)
