"""Report templates, which the whole instance shares."""

from datetime import UTC, datetime
from typing import Annotated

import asyncpg
from fastapi import Depends
from pydantic.alias_generators import to_camel

from thespider.schemas.ledger_reports import Template
from thespider.server.db.pool import Db
from thespider.server.db.updates import update_row
from thespider.server.errors import bad_request, conflict, forbidden
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.rendering.pool import run_task
from thespider.server.reports.rendering.tasks import Check, RenderError
from thespider.server.reports.schemas import NewTemplate, TemplateChange
from thespider.server.reports.templates.default_templates import install_default_templates
from thespider.server.reports.templates.queries import fetch_template, fetch_templates
from thespider.server.validation import Body, Bool

router = Router("/api/v1/report-templates")


class TemplateState(Body):
    enabled: Bool


async def _author_id(request: Request) -> str:
    if not (request.caller.is_admin or request.caller.can_manage_templates):
        raise forbidden("Only an instance admin or a template author can change templates")
    return request.caller.user_id


async def _editable(request: Request, template_id: str) -> Template:
    await _author_id(request)
    await install_default_templates(request.db)
    # Authors take turns, so that exactly one template is the default, and it is enabled.
    await request.db.execute("SELECT pg_advisory_xact_lock(hashtext('report templates'), 0)")
    return await fetch_template(request.db, template_id)


Editable = Annotated[Template, Depends(_editable)]


async def _check_syntax(request: Request, given: NewTemplate | TemplateChange) -> None:
    async with request.released():
        for name in ("body", "name_template", "note_template"):
            try:
                if source := getattr(given, name):
                    await run_task(Check(source))
            except RenderError as error:
                raise bad_request(f"{to_camel(name)}: {error}") from error


async def _update(db: Db, template_id: str, values: dict[str, object]) -> Template:
    await update_row(db, "report_templates", "id", template_id, values | {"updated_at": datetime.now(UTC)})
    return await fetch_template(db, template_id)


@router.get("", READ)
async def list_templates(request: Request) -> list[Template]:
    return await fetch_templates(request.db)


@router.post("", WRITE, 201)
async def create_template(
    request: Request, author_id: Annotated[str, Depends(_author_id)], body: NewTemplate
) -> Template:
    await _check_syntax(request, body)
    await install_default_templates(request.db)
    template_id = await request.db.fetchval(
        """INSERT INTO report_templates (name, body, description, name_template, note_template, default_date_range,
                                         created_by) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id""",
        *(body.name, body.body, body.description, body.name_template, body.note_template, body.default_date_range),
        author_id,
    )
    return await fetch_template(request.db, template_id)


@router.get("/{template_id}", READ)
async def get_template(request: Request, template_id: str) -> Template:
    return await fetch_template(request.db, template_id)


@router.patch("/{template_id}", WRITE)
async def update_template(request: Request, found: Editable, body: TemplateChange) -> Template:
    await _check_syntax(request, body)
    changes = body.model_dump(exclude_unset=True)
    # The editor sends the body with any change. An untouched starter must go on following ours.
    if changes.get("body") == found["body"]:
        del changes["body"]
    return await _update(request.db, found["id"], changes)


@router.patch("/{template_id}/state", WRITE)
async def set_template_state(request: Request, found: Editable, body: TemplateState) -> Template:
    if found["isDefault"] and not body.enabled:
        raise conflict("The default template cannot be disabled; make another the default first")
    return await _update(request.db, found["id"], {"enabled": body.enabled})


@router.patch("/{template_id}/default", WRITE)
async def make_template_the_default(request: Request, found: Editable) -> Template:
    if not found["enabled"]:
        raise conflict("A disabled template cannot be the default")
    await request.db.execute("UPDATE report_templates SET is_default = false, updated_at = now() WHERE is_default")
    return await _update(request.db, found["id"], {"is_default": True})


@router.delete("/{template_id}", WRITE, 204)
async def delete_template(request: Request, found: Editable) -> None:
    if found["isDefault"]:
        raise conflict("The default template cannot be deleted; make another the default first")
    try:
        await request.db.execute("DELETE FROM report_templates WHERE id = $1", found["id"])
    except (asyncpg.ForeignKeyViolationError, asyncpg.RestrictViolationError) as error:
        raise conflict("Reports use this template; disable it instead") from error
