"""Keeping count of a project's findings, so that a list's summary reads a few rows."""

from collections import Counter
from collections.abc import Iterable, Sequence

from thespider.server.db.pool import Db
from thespider.server.findings.stored import Stored

Tally = tuple[int, str, int, str, Sequence[str], Sequence[str]]

_ADD = """
WITH change AS (
    SELECT * FROM unnest($3::smallint[], $4::text[], $5::smallint[], $6::text[], $7::text[], $8::integer[])
                  n (profiles, status, severity, kind, name, findings)
), totals AS (
    INSERT INTO finding_counts AS c
    SELECT $1, $2, profiles, status, severity, sum(findings) FROM change WHERE kind = 'bucket'  -- each has one
    GROUP BY profiles, status, severity
    ON CONFLICT (project_id, workspace_id, profiles, status, severity)
    DO UPDATE SET findings = c.findings + excluded.findings
)
INSERT INTO label_counts AS c SELECT $1, label_key(kind, name), $2, profiles, status, severity, findings FROM change
ON CONFLICT (project_id, label, workspace_id, profiles, status, severity)
DO UPDATE SET findings = c.findings + excluded.findings"""


def tally(finding: Stored) -> Tally:
    """All that it is counted by."""
    labels = finding.bucket_code, tuple(finding.categories), tuple(finding.branches)
    return finding.profiles, finding.status, finding.severity, *labels


async def recount(db: Db, project_id: int, workspace_id: str, before: Iterable[Tally], after: Iterable[Tally]) -> None:
    moved = Counter(after)
    moved.subtract(before)
    changes = Counter[tuple[int, str, int, str, str]]()
    for (profiles, status, severity, bucket, categories, branches), count in moved.items():
        if count and profiles:  # a tombstone has no profile
            for kind, names in (("bucket", [bucket]), ("category", categories), ("branch", branches)):
                for name in set(names):
                    changes[profiles, status, severity, kind, name] += count
    if rows := [(*key, count) for key, count in changes.items() if count]:
        await db.execute(_ADD, project_id, workspace_id, *zip(*rows, strict=True))
