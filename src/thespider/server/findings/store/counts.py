"""Keeping count of a project's findings, so that summaries, the trend and the scoreboard read a few rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from thespider.server.db.pool import Db
from thespider.server.findings.store.model import FindingRow, label

_ARRIVAL_SECONDS = 900  # every time zone's day starts on a quarter of an hour

_ADD = """
WITH change AS (
    SELECT * FROM unnest($3::text[], $4::bytea[], $5::smallint[], $6::text[], $7::smallint[], $8::boolean[],
                         $9::integer[], $10::text[])
                  n (kind, label, profiles, status, severity, branch_only, findings, name)
), totals AS (
    INSERT INTO finding_counts AS c
    SELECT $1, $2, profiles, status, severity, sum(findings), branch_only
    FROM change WHERE kind = 'bucket'  -- each has one
    GROUP BY profiles, status, severity, branch_only
    ON CONFLICT (project_id, workspace_id, profiles, status, severity, branch_only)
    DO UPDATE SET findings = c.findings + excluded.findings
)
INSERT INTO label_counts AS c
SELECT $1, kind, label, $2, profiles, status, severity, findings, name, branch_only FROM change
ON CONFLICT (project_id, kind, label, workspace_id, profiles, status, severity, branch_only)
DO UPDATE SET findings = c.findings + excluded.findings"""


class Tally(NamedTuple):
    """All that a finding is counted by."""

    profiles: int
    status: str
    severity: int
    branch_only: bool
    bucket: str
    categories: tuple[str, ...]
    branches: tuple[str, ...]
    models: tuple[str, ...]
    confirmed: bool | None
    first_seen_at: datetime

    def labels(self) -> Iterator[tuple[str, str]]:
        """Kinds and names."""
        yield "bucket", self.bucket
        yield "arrival", str(int(self.first_seen_at.timestamp()) // _ARRIVAL_SECONDS * _ARRIVAL_SECONDS)
        yield from (("category", name) for name in self.categories)
        yield from (("branch", name) for name in self.branches)
        for code in self.models:
            yield "only_reviewer" if len(self.models) == 1 else "reviewer", code
            if self.confirmed is not None:
                yield "confirmed" if self.confirmed else "dismissed", code


def tally(f: FindingRow) -> Tally:
    names = tuple(f.categories), tuple(f.branches), tuple(f.models)
    return Tally(f.profiles, f.status, f.severity, f.branch_only, f.bucket_code, *names, f.confirmed, f.first_seen_at)


async def recount(db: Db, project_id: int, workspace_id: str, before: Iterable[Tally], after: Iterable[Tally]) -> None:
    moved = Counter(after)
    moved.subtract(before)
    changes = Counter[tuple[str, str, tuple[int, str, int, bool]]]()
    for each, count in moved.items():
        if count and each.profiles:  # a tombstone has no profile
            for kind, name in set(each.labels()):
                changes[kind, name, each[:4]] += count
    rows = [(kind, label(kind, name), *standing, n, name) for (kind, name, standing), n in changes.items() if n]
    if rows:
        await db.execute(_ADD, project_id, workspace_id, *zip(*rows, strict=True))
