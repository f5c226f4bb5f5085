"""Sending what is due in the outbox. Each delivery is leased to one process at a time."""

import asyncio
import logging
import random
import time
from datetime import timedelta

from thespider.server.db.notifications import next_notification
from thespider.server.services import Services
from thespider.server.webhooks.events import OUTBOX_TOPIC
from thespider.server.webhooks.sending import TIMEOUT_SECONDS, DeliveryResult, send

log = logging.getLogger("thespider")

AT_ONCE = 16
POLL_SECONDS = 2
LEASE = timedelta(seconds=4 * TIMEOUT_SECONDS)
PAUSES = (5, 60, 300, 1800, 7200, 18_000, 36_000, 36_000)  # seconds before each further attempt
GONE = 410


async def run(services: Services) -> None:
    sending = set[asyncio.Task[None]]()
    try:
        await _keep_claiming(services, sending)
    finally:
        for task in sending:
            task.cancel()


async def _keep_claiming(services: Services, sending: set[asyncio.Task[None]]) -> None:
    forgotten_at = float("-inf")
    with services.notifications.subscribe(OUTBOX_TOPIC, backlog=1) as woken:
        while True:
            async with services.database.transaction() as db:
                claimed = await db.fetch("SELECT * FROM claim_deliveries($1, $2)", AT_ONCE - len(sending), LEASE)
                if time.monotonic() > forgotten_at + 3600:
                    await db.execute("SELECT forget_old_deliveries()")
                    forgotten_at = time.monotonic()
            sending |= {asyncio.create_task(_attempt(services, *delivery)) for delivery in claimed}
            if len(sending) < AT_ONCE:
                await next_notification(woken, POLL_SECONDS)
            else:
                await asyncio.wait(sending, return_when=asyncio.FIRST_COMPLETED)
            sending -= {task for task in sending if task.done()}


async def _attempt(services: Services, id: str, workspace_id: str, attempt: int) -> None:
    """If the outcome cannot be recorded, the lease runs out and the delivery is sent again."""
    try:
        async with services.database.transaction(workspace_ids=[workspace_id]) as db:
            delivery = await db.fetchrow(
                """SELECT url, salt, payload FROM webhook_deliveries d JOIN webhooks w ON w.id = webhook_id
                   WHERE d.id = $1""",
                id,
            )
        if delivery is None:  # its webhook has just been removed
            return
        if attempt > len(PAUSES) + 1:
            outcome = DeliveryResult(None, "the server stopped during the last attempt")
        else:
            outcome = await send(services.settings, delivery["url"], delivery["salt"], id, delivery["payload"])
        is_last = outcome.error is None or outcome.http_status == GONE or attempt > len(PAUSES)
        pause = None if is_last else timedelta(seconds=PAUSES[attempt - 1] * random.uniform(1, 1.2))
        async with services.database.transaction(workspace_ids=[workspace_id]) as db:
            await db.execute(
                """UPDATE webhook_deliveries SET next_attempt_at = now() + $3, http_status = $4, error = $5::text,
                          delivered_at = CASE WHEN $5::text IS NULL THEN now() END
                   WHERE id = $1 AND attempts = $2""",
                *(id, attempt, pause, *outcome),
            )
    except Exception:
        log.exception("webhook delivery %s failed", id)
