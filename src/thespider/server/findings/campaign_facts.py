"""What a campaign knows about the code: where findings have gone, and who has reviewed which file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from thespider.schemas.plans import TrackedLocation
from thespider.server.db.pool import Db
from thespider.server.findings.inputs import CampaignContext
from thespider.server.findings.store.model import FindingRow

_REMEMBERED = 16


class Planned(NamedTuple):
    slice_id: int
    model_code: str
    pass_code: str
    scanner: bool


@dataclass
class Facts:
    """From a campaign's plan, which never changes."""

    whereabouts: dict[int, TrackedLocation] = field(default_factory=dict)
    found_in: dict[str | None, list[int]] = field(default_factory=lambda: defaultdict(list))  # path -> findings
    renames: dict[str, str] = field(default_factory=dict)  # path on the pull request's other side -> path here
    branches: list[str] | None = None
    newly_shipped: set[str] = field(default_factory=set)
    slices_of: dict[str, list[Planned]] = field(default_factory=lambda: defaultdict(list))
    paths_of: dict[int, list[str]] = field(default_factory=dict)
    blobs: dict[str, str] = field(default_factory=dict)  # by path, of the files that slices hold
    imported: list[Planned] = field(default_factory=list)  # each counts as a review of every file

    async def reviewers(self, db: Db, paths: Iterable[str | None]) -> dict[str | None, dict[str, bool]]:
        """By path, those that have completed a pass over the whole file, and whether each is a scanner."""
        planned = {path: self.imported or self.slices_of.get(path or "", []) for path in set(paths)}
        ids = list({each.slice_id for slices in planned.values() for each in slices})
        query = "SELECT ARRAY(SELECT id FROM slices WHERE id = ANY ($1) AND status = 'completed')"
        completed = set(await db.fetchval(query, ids)) if ids else set()
        found: dict[str | None, dict[str, bool]] = {}
        for path, slices in planned.items():
            unfinished = {each[1:] for each in slices if each.slice_id not in completed}
            found[path] = {each.model_code: each.scanner for each in slices if each[1:] not in unfinished}
        return found


# Every slice that ends needs its campaign's facts, and they are as large as the repository.
_recent: dict[tuple[str, int], Facts] = {}


async def facts_of(db: Db, workspace_id: str, campaign_id: int) -> Facts:
    facts = _recent.pop((workspace_id, campaign_id), None) or await _read_facts(db, campaign_id)
    _recent[workspace_id, campaign_id] = facts
    if len(_recent) > _REMEMBERED:
        del _recent[next(iter(_recent))]
    return facts


async def _read_facts(db: Db, campaign_id: int) -> Facts:
    facts = Facts()
    plan = await db.fetchrow(
        """SELECT own.whereabouts::text, own.branches, own.newly_shipped, head.renames, c.kind = 'base' AS at_base
           FROM campaigns c
           JOIN campaign_facts own ON own.campaign_id = c.id JOIN campaign_facts head ON head.campaign_id = c.root_id
           WHERE c.id = $1""",
        campaign_id,
    )
    if plan:
        for found in msgspec.json.decode(plan["whereabouts"], type=list[TrackedLocation]):
            facts.whereabouts[found.finding_id] = found
            facts.found_in[found.path].append(found.finding_id)
        facts.renames = {new: old for old, new in plan["renames"].items()} if plan["at_base"] else plan["renames"]
        facts.branches, facts.newly_shipped = plan["branches"], set(plan["newly_shipped"])
    query = "SELECT id, model_code, pass_code, scanner, files FROM slices WHERE campaign_id = $1"
    for *columns, files in await db.fetch(query, campaign_id):
        planned = Planned(*columns)
        if not plan:
            facts.imported.append(planned)
        facts.paths_of[planned.slice_id] = paths = [part["path"] for part in files]
        facts.blobs |= {part["path"]: part["blob"] for part in files}
        for path in paths:
            facts.slices_of[path].append(planned)
    return facts


@dataclass(frozen=True)
class CampaignFacts:
    """The code that a campaign reviewed."""

    campaign: CampaignContext
    facts: Facts
    branch: str  # '' if it is on none
    superseded: bool  # a later commit of its branch has been audited

    @classmethod
    async def of(cls, db: Db, campaign: CampaignContext) -> "CampaignFacts":
        facts = await facts_of(db, campaign.workspace_id, campaign.id)
        return cls(campaign, facts, campaign.branch or "", await _superseded(db, campaign))

    @property
    def newest(self) -> bool:
        """Whether it is what its branch holds now, as far as the server can tell."""
        campaign = self.campaign
        if self.superseded or campaign.kind == "base" or (campaign.pull_request and not self.branch):
            return False
        return campaign.on_local_server or not campaign.dirty

    def predates_decision(self, finding: FindingRow) -> bool:
        """Whether the finding's status has changed since this code was taken, so that it says nothing against that."""
        return finding.status_changed_at is not None and finding.status_changed_at >= self.campaign.created_at

    @property
    def on_default_branch(self) -> bool:
        return self.branch == self.campaign.default_branch

    @property
    def is_one_side_of_a_change(self) -> bool:
        return self.campaign.pull_request or self.campaign.kind == "base"

    def speaks_for(self, finding: FindingRow) -> bool:
        """Only the newest snapshot of its home branch moves a finding or closes it."""
        return self.newest and finding.home_branch == self.branch

    def whereabouts(self, finding: FindingRow) -> TrackedLocation | None:
        """Of a merged finding, the part that is most there. None if any that might be is unknown."""
        found = [self.facts.whereabouts.get(part.id) for part in (finding, *finding.parts)]
        order = {"unchanged": 0, "changed": 2, "file_gone": 3}
        return min(found, key=lambda each: order[each.state] if each else 1)


async def _superseded(db: Db, campaign: CampaignContext) -> bool:
    """Whether the branch has a later commit, or failing that a later campaign. Imports compare only to imports."""
    return bool(
        await db.fetchval(
            """SELECT EXISTS (
                   SELECT FROM campaigns
                   WHERE project_id = $1 AND id <> $2 AND branch IS NOT DISTINCT FROM $3 AND kind <> 'base'
                     AND (kind = 'import') = $4 AND ($5 OR NOT dirty) AND NOT rewound
                     AND CASE WHEN committed_at <> $6 THEN committed_at > $6
                              ELSE id > $2 AND (dirty OR $7 OR commit IS DISTINCT FROM $8) END)""",
            *(campaign.project_id, campaign.id, campaign.branch, campaign.kind == "import", campaign.on_local_server),
            *(campaign.committed_at, campaign.dirty, campaign.commit),
        )
    )
