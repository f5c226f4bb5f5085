"""The variables that a template sees, built from what the database gave. This runs in a renderer process."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from thespider.server.findings.markdown_text import escape_markdown, escape_title
from thespider.server.reports.languages import name_sort_key
from thespider.server.reports.rendering.tasks import Facts

Item = dict[str, Any]

_KEYS = {"date": "entry_date", "project": "project_id", "user": "user_id", "agent": "agent_id"}


def variables_of(facts: Facts) -> dict[str, Any]:
    entries, sessions, findings = (msgspec.json.decode(raw) for raw in (facts.entries, facts.sessions, facts.findings))
    given = facts.given
    for kind in ("workspace", "project", "user", "agent"):
        names = {named["id"]: named["name"] for named in given[f"{kind}s"]} | {"": "(no project)"}
        key, name = f"{kind}_id", f"{kind}_name"
        for item in sessions if kind == "agent" else (*entries, *sessions):
            item[name] = names.get(item[key], "(unknown)")
    zone = ZoneInfo(given["timezone"])
    for session in sessions:
        session["entry_date"] = datetime.fromisoformat(session["started_at"]).astimezone(zone).date().isoformat()
    for finding in findings:
        finding["title"] = escape_title(finding["title"], finding.pop("citations"))
        finding |= {name: finding[name] and escape_markdown(finding[name]) for name in ("file", "project_name")}
        finding["models"] = [escape_markdown(model) for model in finding["models"]]
    agent_totals = {
        "sessions": len(sessions),
        **_time(sessions, "minutes"),
        "tokens": _total(sessions, "total_tokens"),
        "input_tokens": _total(sessions, "input_tokens"),
        "output_tokens": _total(sessions, "output_tokens"),
        "cost_usd": _known_cost(sessions),
        "cost_is_partial": _is_cost_partial(sessions),
    }
    work_totals = {**_time(entries, "duration_minutes"), "entries": len(entries)}
    return given | {
        "entries": entries,
        "agent_entries": sessions,
        "findings": findings,
        "groups": {f"by_{kind}": _groups(entries, kind, _work_sums) for kind in ("date", "project", "user")},
        "agent_groups": {f"by_{kind}": _groups(sessions, kind, _agent_sums) for kind in _KEYS},
        "totals": given.get("totals", {}) | work_totals | {"agents": agent_totals},
    }


def _total(items: list[Item], key: str) -> Any:
    return sum(item[key] or 0 for item in items)


def _time(items: list[Item], key: str) -> Item:
    minutes = _total(items, key)
    return {"minutes": minutes, "hours": round(minutes / 60, 2)}


def _is_cost_partial(sessions: list[Item]) -> bool:
    return any(session["cost_is_partial"] for session in sessions)


def _known_cost(sessions: list[Item]) -> float | None:
    """Sums what is known. Gives None, and never 0, if all that cost something has no price."""
    cost: float = round(_total(sessions, "total_cost_usd"), 6)
    return None if cost == 0 and _is_cost_partial(sessions) else cost


def _work_sums(entries: list[Item]) -> Item:
    return {"total_minutes": _total(entries, "duration_minutes")}


def _agent_sums(sessions: list[Item]) -> Item:
    return {
        "total_minutes": _total(sessions, "minutes"),
        "total_tokens": _total(sessions, "total_tokens"),
        "total_cost_usd": _known_cost(sessions),
        "cost_is_partial": _is_cost_partial(sessions),
        "session_count": len(sessions),
    }


def _groups(items: list[Item], kind: str, sums: Callable[[list[Item]], Item]) -> list[Item]:
    by_key = defaultdict[str, list[Item]](list)
    for item in items:
        by_key[item[_KEYS[kind]]].append(item)
    groups = [{"key": key, "entries": found, **sums(found)} for key, found in by_key.items()]
    if kind == "date":
        return sorted(groups, key=lambda group: group["key"])
    named = [group | {"name": group["entries"][0][f"{kind}_name"]} for group in groups]
    return sorted(named, key=lambda group: name_sort_key(group["name"]))
