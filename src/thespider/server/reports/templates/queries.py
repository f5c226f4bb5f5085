"""Reading templates."""

from thespider.schemas.ledger_reports import Template
from thespider.server.db.pool import Db, rows
from thespider.server.errors import not_found
from thespider.server.reports.templates.default_templates import install_starters, starter_body

_TEMPLATES = """
SELECT id, name, description, body, enabled, is_default AS "isDefault", name_template AS "nameTemplate",
       note_template AS "noteTemplate", default_date_range AS "defaultDateRange", created_by AS "createdBy",
       iso(created_at) AS "createdAt", iso(updated_at) AS "updatedAt", starter_locale
FROM report_templates WHERE id = coalesce($1, id) ORDER BY number
"""


async def templates(db: Db, template_id: str | None = None) -> list[Template]:
    await install_starters(db)
    found = rows(await db.fetch(_TEMPLATES, template_id))
    for stored in found:
        locale = stored.pop("starter_locale")
        if stored["body"] is None:
            stored["body"] = starter_body(stored["id"], locale)
    return found


async def template(db: Db, template_id: str) -> Template:
    for found in await templates(db, template_id):
        return found
    raise not_found("Template")
