"""Totals of work entries."""

from collections import Counter
from typing import Any

from thespider.schemas.entries import WorkStats
from thespider.server.db.pool import Db
from thespider.server.db.where import Where


async def compute_work_stats(db: Db, where: Where) -> WorkStats:
    groups = await db.fetch(
        f"""SELECT entry_date, project_uid, user_id, sum(duration_minutes) AS minutes, count(*)
            FROM work_entries e WHERE {where} GROUP BY GROUPING SETS (entry_date, (project_uid, user_id))""",
        *where.arguments,
    )
    days = sorted((group for group in groups if group["entry_date"]), key=lambda group: group["entry_date"])
    pairs = [group for group in groups if not group["entry_date"]]
    return {
        "totalMinutes": sum(pair["minutes"] for pair in pairs),
        "entryCount": sum(pair["count"] for pair in pairs),
        "byDate": [{"date": day["entry_date"], "minutes": day["minutes"], "count": day["count"]} for day in days],
        "byProject": _shares(pairs, "project_uid", "projectId"),
        "byUser": _shares(pairs, "user_id", "userId"),
    }


def _shares(groups: list[Any], column: str, name: str) -> list[Any]:
    minutes, counts = Counter[str | None](), Counter[str | None]()
    for group in groups:
        minutes[group[column]] += group["minutes"]
        counts[group[column]] += group["count"]
    ranked = sorted(minutes, key=lambda key: (-minutes[key], key or ""))
    return [{name: key, "minutes": minutes[key], "count": counts[key]} for key in ranked]
