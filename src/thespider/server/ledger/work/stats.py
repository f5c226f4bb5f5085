"""Totals of work entries."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date
from typing import TypeVar

import msgspec

from thespider.schemas.entries import DayShare, WorkStats
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.db.where import Where

_Key = TypeVar("_Key", str, str | None)


class _Group(msgspec.Struct):
    """The totals of one day or, without `entry_date`, of one user's work in one project."""

    entry_date: date | None
    project_uid: str | None
    user_id: str  # empty for a day
    minutes: int
    count: int


class _Total(msgspec.Struct):
    minutes: int = 0
    count: int = 0


async def compute_work_stats(db: Db, where: Where) -> WorkStats:
    query = f"""
        SELECT entry_date, project_uid, coalesce(user_id, '') AS user_id, sum(duration_minutes) AS minutes, count(*)
        FROM work_entries e WHERE {where} GROUP BY GROUPING SETS (entry_date, (project_uid, e.user_id))"""
    by_date: list[DayShare] = []
    pairs = []
    for group in await fetch_all(db, _Group, query, *where.arguments):
        if group.entry_date:
            by_date.append({"date": group.entry_date, "minutes": group.minutes, "count": group.count})
        else:
            pairs.append(group)
    by_project = _rank_totals(pairs, lambda pair: pair.project_uid)
    by_user = _rank_totals(pairs, lambda pair: pair.user_id)
    return {
        "totalMinutes": sum(pair.minutes for pair in pairs),
        "entryCount": sum(pair.count for pair in pairs),
        "byDate": sorted(by_date, key=lambda day: day["date"]),
        "byProject": [{"projectId": uid, "minutes": total.minutes, "count": total.count} for uid, total in by_project],
        "byUser": [{"userId": user_id, "minutes": total.minutes, "count": total.count} for user_id, total in by_user],
    }


def _rank_totals(groups: list[_Group], get_key: Callable[[_Group], _Key]) -> list[tuple[_Key, _Total]]:
    """Add up the groups that share a key, and return the totals with the most minutes first."""
    totals = defaultdict[_Key, _Total](_Total)
    for group in groups:
        total = totals[get_key(group)]
        total.minutes += group.minutes
        total.count += group.count
    ranked_keys = sorted(totals, key=lambda key: (-totals[key].minutes, key or ""))
    return [(key, totals[key]) for key in ranked_keys]
