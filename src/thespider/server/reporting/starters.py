"""The templates that an instance starts with. Once stored, they are ordinary templates."""

import re
from pathlib import Path

from thespider.server.db.pool import Db
from thespider.server.reporting.languages import Locale, locale_of

_BODIES = Path(__file__).with_name("starter_bodies")
_NAME = "{% if workspaces.size == 1 %}{{ workspaces.first.name }} {% endif %}{{ user.name }} {{ period.label }}"
_STARTERS = {
    "daily": ("today", "[[Daily report]]", "[[Every entry, in one list]]"),
    "weekly": ("this_week", "[[Weekly report]]", "[[Entries by project, with subtotals]]"),
    "monthly": ("this_month", "[[Monthly report]]", "[[Project totals, then each project's entries]]"),
    "audit": ("last_30_days", "[[Audit report]]", "[[Findings, and the campaigns with their cost]]"),
}


async def install_starters(db: Db, accept_language: str | None = None) -> None:
    """Does nothing if there are templates: the default cannot be deleted, so none means a new instance."""
    if await db.fetchval("SELECT EXISTS (SELECT FROM report_templates)"):
        return
    locale = locale_of(accept_language)
    for starter, (preset, name, description) in _STARTERS.items():
        middle = (starter, "agents") if starter in ("daily", "weekly") else (starter,)
        body = "".join(_read(f"{part}.liquid") for part in ("heading", *middle, "ending"))
        await db.execute(
            """INSERT INTO report_templates (id, default_date_range, name_template, is_default, name, description, body)
               VALUES ($1, $2, $3, $1 = 'daily', $4, $5, $6) ON CONFLICT DO NOTHING""",
            *(starter, preset, _NAME, *(_worded(text, locale) for text in (name, description, body))),
        )


def _read(name: str) -> str:
    return (_BODIES / name).read_text("utf-8")


def _worded(text: str, locale: Locale) -> str:
    """`[[Phrase]]` is English to be translated."""
    japanese = dict(line.split(" = ") for line in _read("japanese.txt").splitlines())
    return re.sub(r"\[\[(.+?)\]\]", lambda phrase: japanese[phrase[1]] if locale == "ja" else phrase[1], text)
