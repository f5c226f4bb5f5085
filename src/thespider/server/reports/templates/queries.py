"""The SQL of templates."""

from datetime import UTC, datetime
from typing import NotRequired

import asyncpg

from thespider.schemas.ledger_reports import Template
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_value
from thespider.server.db.updates import update_row
from thespider.server.errors import conflict, not_found
from thespider.server.reports.languages import Locale
from thespider.server.reports.templates.default_templates import build_default_body, install_default_templates
from thespider.server.reports.templates.schemas import NewTemplate

_TEMPLATES = """
SELECT id, name, description, body, enabled, is_default AS "isDefault", name_template AS "nameTemplate",
       note_template AS "noteTemplate", default_date_range AS "defaultDateRange", created_by AS "createdBy",
       iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt",
       CASE WHEN body IS NULL THEN coalesce(starter_locale, 'en') END AS default_body_locale
FROM report_templates WHERE id = coalesce($1, id) ORDER BY number
"""


class _StoredTemplate(Template):
    default_body_locale: NotRequired[Locale | None]  # set for a default template whose body nobody has changed


async def fetch_templates(db: Db, only_id: str | None = None) -> list[Template]:
    await install_default_templates(db)
    templates: list[Template] = []
    for template in await fetch_all(db, _StoredTemplate, _TEMPLATES, only_id):
        locale = template.pop("default_body_locale")
        if locale:
            template["body"] = build_default_body(template["id"], locale)
        templates.append(template)
    return templates


async def fetch_template(db: Db, template_id: str) -> Template:
    templates = await fetch_templates(db, only_id=template_id)
    if not templates:
        raise not_found("Template")
    return templates[0]


async def lock_template(db: Db, template_id: str) -> Template:
    """Return the template for a change. Authors take turns, so that exactly one is the default, and it is enabled."""
    await install_default_templates(db)
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('report templates'), 0)")
    return await fetch_template(db, template_id)


async def insert_template(db: Db, new: NewTemplate, author_id: str) -> Template:
    await install_default_templates(db)
    query = """
        INSERT INTO report_templates (name, body, description, name_template, note_template, default_date_range,
                                      created_by)
        VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id"""
    template_id = await fetch_value(
        db,
        str,
        query,
        new.name,
        new.body,
        new.description,
        new.name_template,
        new.note_template,
        new.default_date_range,
        author_id,
    )
    return await fetch_template(db, template_id)


async def update_template(db: Db, template_id: str, columns: dict[str, object]) -> Template:
    await update_row(db, "report_templates", "id", template_id, columns | {"updated_at": datetime.now(UTC)})
    return await fetch_template(db, template_id)


async def clear_default(db: Db) -> None:
    await db.execute("UPDATE report_templates SET is_default = false, updated_at = now() WHERE is_default")


async def delete_unused_template(db: Db, template_id: str) -> None:
    try:
        await db.execute("DELETE FROM report_templates WHERE id = $1", template_id)
    except (asyncpg.ForeignKeyViolationError, asyncpg.RestrictViolationError) as error:
        raise conflict("Reports use this template; disable it instead") from error
