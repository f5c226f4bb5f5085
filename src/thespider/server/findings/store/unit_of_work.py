"""The findings that one transaction works on: read in bulk, changed in memory, written in bulk."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import attrgetter

from thespider.schemas.enums import Status
from thespider.schemas.findings import Sighted
from thespider.server.db.pool import Db
from thespider.server.errors import not_found
from thespider.server.findings.store.counts import Tally, recount, tally
from thespider.server.findings.store.likelihood_inputs import counted_verdicts, note_triage, reviewer_records
from thespider.server.findings.store.model import COLUMNS, DISMISSING, FindingRow, fingerprint, hashed
from thespider.server.findings.store.reports import GIST_COLUMNS, gist_of

MANY_ROWS = 2000  # after writing this many, the planner's statistics are renewed
_PIECE = 1000  # rows a statement

_row = attrgetter(*COLUMNS)
_CHANGING = [name for name in COLUMNS if name not in ("id", "project_id", "workspace_id", "fingerprint")]
_INSERT = "INSERT INTO findings SELECT * FROM unnest($1::findings[])"
_UPDATE = f"""
UPDATE findings f SET {", ".join(f"{name} = n.{name}" for name in _CHANGING)}
FROM unnest($1::findings[]) n WHERE f.id = n.id"""
# 'reported' outranks 'reused', which outranks 'carried'.
KEEP_STRONGER_SIGHTING = """
ON CONFLICT (campaign_id, finding_id) DO UPDATE SET
    first_seen_at = least(s.first_seen_at, excluded.first_seen_at),
    last_seen_at = CASE WHEN s.how = 'reported' AND excluded.how <> 'reported' THEN s.last_seen_at
                        ELSE greatest(s.last_seen_at, excluded.last_seen_at) END,
    on_other_code = s.on_other_code OR excluded.on_other_code,
    how = CASE WHEN 'reported' IN (s.how, excluded.how) THEN 'reported' ELSE greatest(s.how, excluded.how) END"""


@dataclass(frozen=True)
class Decider:
    name: str
    user_id: str | None = None
    actor_user_id: int | None = None


SCAN = Decider("thespider")


class UnitOfWork:
    """The caller holds `lock_project`. Nothing reaches the database before `save`, which is called once."""

    def __init__(self, db: Db, workspace_id: str, project_id: int) -> None:
        self.db, self.workspace_id, self.project_id = db, workspace_id, project_id
        self.now = datetime.now(UTC)
        self.findings: dict[int, FindingRow] = {}
        self.reports: list[tuple[object, ...]] = []  # new rows
        self.taught = False  # a person's judgement has changed
        self._saved: dict[int, tuple[object, ...]] = {}  # the rows as they were read
        self._tallies: dict[int, Tally] = {}
        self._keys: dict[int, set[str]] = {}  # of the findings whose reports were read
        self._stale: set[FindingRow] = set()
        self._sightings: dict[tuple[int, int], tuple[Sighted, bool]] = {}
        self._history: list[tuple[object, ...]] = []
        self._fixed: list[int] = []

    async def load(self, ids: Iterable[int]) -> list[FindingRow]:
        """Those that the project has. Their keepers and parts are loaded too."""
        ids = list(ids)
        wanted = [id for id in ids if id not in self.findings]
        while wanted:
            records = await self.db.fetch(
                """SELECT * FROM findings WHERE id = ANY ($1) UNION ALL
                   SELECT * FROM findings WHERE merged_into = ANY ($1) AND cardinality(current_reports) > 0""",
                wanted,
            )
            read = []
            for record in records:
                finding = FindingRow(*(row := tuple(record)))
                if finding.project_id == self.project_id and finding.id not in self.findings:
                    self.findings[finding.id] = finding
                    self._saved[finding.id], self._tallies[finding.id] = row, tally(finding)
                    read.append(finding)
            wanted = [f.merged_into for f in read if f.merged_into and f.merged_into not in self.findings]
        for part in self.findings.values():
            if part.merged_into and part.current_reports and part not in self.keeper(part).parts:
                self.keeper(part).parts = [*self.keeper(part).parts, part]
        return [self.findings[id] for id in ids if id in self.findings]

    async def require(self, ids: Iterable[int]) -> list[FindingRow]:
        """For ids that a caller has named."""
        ids = list(ids)
        await self.load(id for id in ids if 0 < id < 2**63)
        if unknown := [id for id in ids if id not in self.findings]:
            raise not_found(f"Finding {unknown[0]}", "finding_not_found")
        return [self.findings[id] for id in ids]

    async def ids_with(self, keys: Iterable[str]) -> list[int]:
        query = "SELECT ARRAY(SELECT DISTINCT finding_id FROM finding_keys WHERE project_id = $1 AND key = ANY ($2))"
        ids: list[int] = await self.db.fetchval(query, self.project_id, [hashed(key) for key in keys])
        return ids

    async def read_reports(self, findings: Iterable[FindingRow]) -> None:
        keepers = {self.keeper(finding) for finding in findings}
        unread = [part for keeper in keepers for part in (keeper, *keeper.parts) if part.id not in self._keys]
        if ids := [id for finding in unread for id in finding.current_reports]:
            records = await self.db.fetch(f"SELECT {GIST_COLUMNS} FROM reports WHERE id = ANY ($1)", ids)
            gists = {record["id"]: gist_of(record) for record in records}
            for finding in unread:
                finding.gists = {id: gists[id] for id in finding.current_reports}
                self._keys[finding.id] = finding.keys()

    def keeper(self, finding: FindingRow) -> FindingRow:
        return self.keeper(self.findings[finding.merged_into]) if finding.merged_into else finding

    async def new_ids(self, table: str, count: int) -> list[int]:
        query = f"SELECT ARRAY(SELECT nextval('{table}_id_seq') FROM generate_series(1, $1))"
        return await self.db.fetchval(query, count) if count else []

    def create(self, id: int, campaign_id: int, fingerprint: str, bucket_code: str) -> FindingRow:
        now = self.now
        finding = self.findings[id] = FindingRow(id, self.project_id, campaign_id, campaign_id, now, now, now, now)
        finding.workspace_id, finding.fingerprint = self.workspace_id, fingerprint
        finding.bucket_code = bucket_code
        self._keys[id] = set()
        return finding

    async def insert_early(self, finding: FindingRow) -> None:
        """For a new finding that other rows must refer to before `save`."""
        await self._make_fingerprints_unique([finding])
        await self.db.execute(_INSERT, [_row(finding)])
        self._saved[finding.id], self._tallies[finding.id] = _row(finding), tally(finding)

    def reconsider(self, finding: FindingRow) -> None:
        """Its title, severity and likelihood are to be worked out again."""
        self._stale.add(finding)

    def sight(self, finding: FindingRow, campaign_id: int, how: Sighted, on_other_code: bool) -> None:
        first, changed = self._sightings.get((finding.id, campaign_id), (how, False))
        self._sightings[finding.id, campaign_id] = first, changed or on_other_code

    def note(
        self, finding: FindingRow, notes: str | None, decider: Decider = SCAN, status: Status | None = None
    ) -> None:
        entry = finding.status, status or finding.status, decider.name, notes, decider.actor_user_id, decider.user_id
        self._history.append((finding.id, *entry))
        finding.updated_at = self.now

    def move(self, finding: FindingRow, status: Status, notes: str | None, decider: Decider = SCAN) -> None:
        """Every change of status goes through here."""
        self.note(finding, notes, decider, status)
        finding.status, finding.status_changed_at = status, self.now
        finding.resumes_as = finding.dismissed_code = None
        if status not in DISMISSING:
            finding.decided_edits = ()
        finding.fixed_at_branch = (finding.home_branch or None) if status == "fixed" else None
        if status == "fixed":
            self._fixed.append(finding.id)

    async def save(self) -> None:
        new = [finding for id, finding in self.findings.items() if id not in self._saved]
        await self._make_fingerprints_unique(new)
        await self._reconsider_stale()
        changed = [self.findings[id] for id, saved in self._saved.items() if _row(self.findings[id]) != saved]
        for finding in (*new, *changed):
            finding.label()
        await self._write(_INSERT, list(map(_row, new)))
        await self._write(_UPDATE, list(map(_row, changed)))
        await self._write("INSERT INTO reports SELECT * FROM unnest($1::reports[])", self.reports)
        await self._save_keys(new + changed)
        before = [self._tallies[finding.id] for finding in changed]
        await recount(self.db, self.project_id, self.workspace_id, before, map(tally, new + changed))
        await self._save_events()
        if len(new) + len(self.reports) + len(self._sightings) >= MANY_ROWS:
            await self.db.execute("SELECT analyze_findings()")

    async def _write(self, statement: str, rows: list[tuple[object, ...]]) -> None:
        """In pieces, so that one is encoded while the database writes the last, and none spills out of `work_mem`."""
        if rows:
            await self.db.executemany(statement, ([rows[at : at + _PIECE]] for at in range(0, len(rows), _PIECE)))

    async def _make_fingerprints_unique(self, new: list[FindingRow]) -> None:
        seen = Counter[str]()
        for finding in new:
            seen[natural := finding.fingerprint] += 1
            if seen[natural] > 1:
                finding.fingerprint = fingerprint(natural, seen[natural])
        if new:
            query = "SELECT ARRAY(SELECT fingerprint FROM findings WHERE project_id = $1 AND fingerprint = ANY ($2))"
            taken = set(await self.db.fetchval(query, self.project_id, [finding.fingerprint for finding in new]))
            for finding in new:
                if finding.fingerprint in taken:
                    finding.fingerprint = fingerprint(finding.fingerprint, "finding", finding.id)
                taken.add(finding.fingerprint)

    async def _reconsider_stale(self) -> None:
        if stale := [finding for finding in self._stale if not finding.merged_into]:
            await self.read_reports(stale)
            records = await reviewer_records(self.db, self.project_id)
            verdicts = await counted_verdicts(self.db, [finding.id for finding in stale if finding.id in self._saved])
            for finding in stale:
                finding.describe()
                finding.likelihood = round(finding.estimate(verdicts.get(finding.id), records).value, 4)

    async def _save_keys(self, findings: list[FindingRow]) -> None:
        def held(id: int) -> set[str]:
            """A finding whose reports were not read can have gained no key but its path."""
            return self._keys[id] if id in self._keys else {str(self._saved[id][COLUMNS.index("path")] or "")}

        added = [(hashed(key), finding.id) for finding in findings for key in finding.keys() - held(finding.id)]
        if added:
            await self.db.execute(
                """INSERT INTO finding_keys SELECT $1, *, $2 FROM unnest($3::bigint[], $4::bigint[])
                   ON CONFLICT DO NOTHING""",
                *(self.project_id, self.workspace_id, *zip(*added, strict=True)),
            )

    async def _save_events(self) -> None:
        if self._sightings:
            await self.db.execute(
                f"""INSERT INTO sightings AS s SELECT finding, campaign, $1, $1, changed, $2, how
                    FROM unnest($3::bigint[], $4::bigint[], $5::text[], $6::boolean[])
                         n (finding, campaign, how, changed)
                    {KEEP_STRONGER_SIGHTING}""",
                *(self.now, self.workspace_id),
                *(*zip(*self._sightings, strict=True), *zip(*self._sightings.values(), strict=True)),
            )
        if self._history:
            await self.db.execute(
                """INSERT INTO finding_history (created_at, workspace_id, finding_id, from_status, to_status, decider,
                                                notes, actor_user_id, user_id)
                   SELECT $1, $2, * FROM unnest($3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[],
                                                $8::bigint[], $9::text[])""",
                *(self.now, self.workspace_id, *zip(*self._history, strict=True)),
            )
        if self._fixed:
            await self.db.execute(
                "UPDATE fixes SET resolved_at = $2 WHERE finding_id = ANY ($1) AND resolved_at IS NULL",
                *(self._fixed, self.now),
            )
            await end_reuse(self.db, self._fixed)
        if self.taught:
            await note_triage(self.db, self.workspace_id, self.project_id)


async def force_custom_plan(db: Db) -> None:
    """For the rest of the transaction. A plan that was kept from a small project can take minutes on a large one."""
    await db.execute("SET LOCAL plan_cache_mode = force_custom_plan")


async def end_reuse(db: Db, finding_ids: list[int]) -> None:
    """Only a fresh report reopens a fixed finding, so the slices that reported it must run again."""
    await db.execute(
        """UPDATE slices SET reuse_key = NULL WHERE reuse_key IS NOT NULL
           AND id = ANY (ARRAY(SELECT DISTINCT slice_id FROM reports WHERE finding_id = ANY ($1)))""",
        finding_ids,
    )
