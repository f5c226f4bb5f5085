"""Registering a workspace's webhooks, and seeing what became of their deliveries."""

from typing import Annotated, cast
from urllib.parse import urlsplit

from msgspec.structs import replace
from pydantic import Field

from thespider.schemas.reports import Id
from thespider.schemas.webhooks import EVENTS, CreatedWebhook, Event, Webhook, WebhookDelivery
from thespider.server.audit_log.service import log_action
from thespider.server.db.pool import Db, rows
from thespider.server.errors import bad_request, conflict, not_found
from thespider.server.http.access import Access, Throttle
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.validation import Body, length
from thespider.server.webhooks.destinations import Refused, check_url
from thespider.server.webhooks.events import queue
from thespider.server.webhooks.sending import signing_secret

router = Router("/api/v1/workspaces/{workspace_id}/webhooks")

MAX_WEBHOOKS = 100  # in a workspace

ADMINS = Access("admin", "admin")  # also to read, since a URL can be a secret
CHANGE = replace(ADMINS, live=True)
PING = replace(CHANGE, throttle=Throttle("ping", 30))


class NewWebhook(Body):
    url: Annotated[str, length(1, 2000)]
    project_id: str | None = None
    events: list[Event] = Field(list(EVENTS), min_length=1, max_length=10)


@router.get("", ADMINS)
async def list_webhooks(request: Request, workspace_id: str) -> list[Webhook]:
    return await _webhooks(request.db, workspace_id)


@router.post("", CHANGE, 201)
async def create_webhook(request: Request, workspace_id: str, body: NewWebhook) -> CreatedWebhook:
    """Without a project, it hears of all the workspace's."""
    try:
        check_url(body.url)
    except Refused as refusal:
        raise bad_request(f"url: {refusal}") from refusal
    query = "SELECT id FROM projects WHERE workspace_id = $1 AND uid = $2"
    project_id = await request.db.fetchval(query, workspace_id, body.project_id)
    if body.project_id is not None and project_id is None:
        raise not_found("Project")
    if len(await _webhooks(request.db, workspace_id)) >= MAX_WEBHOOKS:
        raise conflict(f"A workspace can have {MAX_WEBHOOKS} webhooks; remove one first")
    [(id, salt)] = await request.db.fetch(
        "INSERT INTO webhooks (workspace_id, project_id, url, events) VALUES ($1, $2, $3, $4) RETURNING id, salt",
        *(workspace_id, project_id, body.url, sorted(set(body.events))),
    )
    webhook = await _webhook(request.db, workspace_id, id)
    await _log(request, "webhook.create", workspace_id, webhook)
    return cast(CreatedWebhook, {**webhook, "secret": signing_secret(request.services.settings, salt)})


@router.delete("/{webhook_id}", ADMINS, 204)
async def delete_webhook(request: Request, workspace_id: str, webhook_id: Id) -> None:
    """Its pending deliveries go with it."""
    await _log(request, "webhook.delete", workspace_id, await _webhook(request.db, workspace_id, webhook_id))
    await request.db.execute("DELETE FROM webhooks WHERE id = $1", webhook_id)


@router.post("/{webhook_id}/ping", PING, 202)
async def ping_webhook(request: Request, workspace_id: str, webhook_id: Id) -> WebhookDelivery:
    """Queue an event of the type `ping`."""
    await _webhook(request.db, workspace_id, webhook_id)
    if not (queued := await queue(request.db, [webhook_id], "ping", {"webhook_id": webhook_id})):
        raise not_found("Webhook")
    return (await _deliveries(request.db, webhook_id, queued[0]))[0]


@router.get("/{webhook_id}/deliveries", ADMINS)
async def list_deliveries(request: Request, workspace_id: str, webhook_id: Id) -> list[WebhookDelivery]:
    """The newest 100."""
    await _webhook(request.db, workspace_id, webhook_id)
    return await _deliveries(request.db, webhook_id)


async def _log(request: Request, action: str, workspace_id: str, webhook: Webhook) -> None:
    host = urlsplit(webhook["url"]).netloc  # the path can be a secret
    await log_action(
        request,
        action,
        workspace_id,
        id=webhook["id"],
        host=host,
        projectId=webhook["projectId"],
        events=webhook["events"],
    )


async def _webhook(db: Db, workspace_id: str, webhook_id: int) -> Webhook:
    if found := await _webhooks(db, workspace_id, webhook_id):
        return found[0]
    raise not_found("Webhook")


async def _webhooks(db: Db, workspace_id: str, webhook_id: int | None = None) -> list[Webhook]:
    found = await db.fetch(
        """SELECT w.id, p.uid AS "projectId", p.slug AS "projectSlug", w.url, w.events, iso(w.created_at) AS "createdAt"
           FROM webhooks w LEFT JOIN projects p ON p.id = w.project_id
           WHERE w.workspace_id = $1 AND (w.id = $2 OR $2 IS NULL) ORDER BY w.id""",
        *(workspace_id, webhook_id),
    )
    return rows(found)


async def _deliveries(db: Db, webhook_id: int, delivery_id: str | None = None) -> list[WebhookDelivery]:
    found = await db.fetch(
        """SELECT id, event,
                  CASE WHEN delivered_at IS NOT NULL THEN 'delivered' WHEN next_attempt_at IS NULL THEN 'failed'
                       ELSE 'pending' END AS status,
                  attempts, http_status AS "httpStatus", error, iso(created_at) AS "createdAt",
                  iso(next_attempt_at) AS "nextAttemptAt"
           FROM webhook_deliveries WHERE webhook_id = $1 AND (id = $2 OR $2 IS NULL)
           ORDER BY created_at DESC LIMIT 100""",
        *(webhook_id, delivery_id),
    )
    return rows(found)
