"""The templates that an instance starts with. Until someone changes its body, each has this version's."""

import functools
import re
from pathlib import Path

from thespider.server.db.pool import Db
from thespider.server.reports.languages import Locale, choose_locale

_BODIES = Path(__file__).with_name("defaults")
_WORKSPACE = "{% if workspaces.size == 1 %}{{ workspaces.first.name }} {% endif %}"
_PERSON = "{% if users.size < 2 %}{{ users.first.name | default: user.name }} {% endif %}"
_PROJECT = "{% if projects.size == 1 %}{{ projects.first.name }} {% endif %}"
_STARTERS = {
    "daily": ("today", _PERSON, "[[Daily report]]", "[[Every entry, in one list]]"),
    "weekly": ("this_week", _PERSON, "[[Weekly report]]", "[[Entries by project, with subtotals]]"),
    "monthly": ("this_month", _PERSON, "[[Monthly report]]", "[[Project totals, then each project's entries]]"),
    "audit": ("last_30_days", _PROJECT, "[[Audit report]]", "[[Findings, and the campaigns with their cost]]"),
}


async def install_default_templates(db: Db, accept_language: str | None = None) -> None:
    """Does nothing if there are templates: the default cannot be deleted, so none means a new instance."""
    if await db.fetchval("SELECT EXISTS (SELECT FROM report_templates)"):
        return
    locale = choose_locale(accept_language)
    for starter, (preset, subject, name, description) in _STARTERS.items():
        name_template = _WORKSPACE + subject + "{{ period.label }}"
        await db.execute(
            """INSERT INTO report_templates (id, default_date_range, name_template, is_default, name, description,
                                             starter_locale)
               VALUES ($1, $2, $3, $1 = 'daily', $4, $5, $6) ON CONFLICT DO NOTHING""",
            *(starter, preset, name_template, _worded(name, locale), _worded(description, locale), locale),
        )


@functools.cache
def build_default_body(starter: str, locale: Locale) -> str:
    middle = (starter, "agents") if starter in ("daily", "weekly") else (starter,)
    body = "".join(_read(f"{part}.liquid") for part in ("heading", *middle, "ending"))
    return _worded(_with_snippets(body), locale)


def _read(name: str) -> str:
    return (_BODIES / name).read_text("utf-8")


def _with_snippets(text: str) -> str:
    """`<<name>>` stands for the text of that file, since the dialect has no `include`."""
    return re.sub(r"<<(\w+)>>", lambda snippet: _read(f"{snippet[1]}.liquid").rstrip("\n"), text)


def _worded(text: str, locale: Locale) -> str:
    """`[[Phrase]]` is English to be translated."""
    japanese = dict(line.split(" = ") for line in _read("japanese.txt").splitlines())
    return re.sub(r"\[\[(.+?)\]\]", lambda phrase: japanese[phrase[1]] if locale == "ja" else phrase[1], text)
