"""Reading templates."""

from thespider.schemas.ledger_reports import Template
from thespider.server.db.pool import Db, rows
from thespider.server.errors import not_found
from thespider.server.reports.templates.default_templates import build_default_body, install_default_templates

_TEMPLATES = """
SELECT id, name, description, body, enabled, is_default AS "isDefault", name_template AS "nameTemplate",
       note_template AS "noteTemplate", default_date_range AS "defaultDateRange", created_by AS "createdBy",
       iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt", starter_locale
FROM report_templates WHERE id = coalesce($1, id) ORDER BY number
"""


async def fetch_templates(db: Db, template_id: str | None = None) -> list[Template]:
    await install_default_templates(db)
    found = rows(await db.fetch(_TEMPLATES, template_id))
    for stored in found:
        locale = stored.pop("starter_locale")
        if stored["body"] is None:
            stored["body"] = build_default_body(stored["id"], locale)
    return found


async def fetch_template(db: Db, template_id: str) -> Template:
    for found in await fetch_templates(db, template_id):
        return found
    raise not_found("Template")
