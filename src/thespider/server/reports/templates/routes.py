"""Report templates, which the whole instance shares."""

from typing import Annotated

from fastapi import Depends

from thespider.schemas.ledger_reports import Template
from thespider.server.http.access import READ, WRITE
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.reports.templates import queries, service
from thespider.server.reports.templates.schemas import NewTemplate, TemplateChange, TemplateState

router = Router("/api/v1/report-templates")


async def _get_author_id(request: Request) -> str:
    service.require_author(request.caller)
    return request.caller.user_id


async def _lock_template(request: Request, template_id: str) -> Template:
    service.require_author(request.caller)
    return await queries.lock_template(request.db, template_id)


# As dependencies, these refuse a caller before the body is validated.
AuthorId = Annotated[str, Depends(_get_author_id)]
LockedTemplate = Annotated[Template, Depends(_lock_template)]


@router.get("", READ)
async def list_templates(request: Request) -> list[Template]:
    return await queries.fetch_templates(request.db)


@router.post("", WRITE, 201)
async def create_template(request: Request, author_id: AuthorId, body: NewTemplate) -> Template:
    return await service.create_template(request, body, author_id)


@router.get("/{template_id}", READ)
async def get_template(request: Request, template_id: str) -> Template:
    return await queries.fetch_template(request.db, template_id)


@router.patch("/{template_id}", WRITE)
async def update_template(request: Request, template: LockedTemplate, body: TemplateChange) -> Template:
    return await service.change_template(request, template, body)


@router.patch("/{template_id}/state", WRITE)
async def set_template_state(request: Request, template: LockedTemplate, body: TemplateState) -> Template:
    return await service.set_enabled(request.db, template, enabled=body.enabled)


@router.patch("/{template_id}/default", WRITE)
async def make_template_the_default(request: Request, template: LockedTemplate) -> Template:
    return await service.make_default(request.db, template)


@router.delete("/{template_id}", WRITE, 204)
async def delete_template(request: Request, template: LockedTemplate) -> None:
    await service.delete_template(request.db, template)
