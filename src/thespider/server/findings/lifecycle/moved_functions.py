"""A flaw whose function a pull request moves to another file, where no finding existed for a worker to follow."""

from collections import defaultdict
from collections.abc import Hashable

from thespider.matching.canonical import typical_report
from thespider.server.findings.merging import fold
from thespider.server.findings.store.model import FindingRow
from thespider.server.findings.store.unit_of_work import SCAN, UnitOfWork

_FOUND_ON_ONE_SIDE = """
SELECT f.id, c.id = c.root_id AS at_head FROM campaigns c JOIN sightings s ON s.campaign_id = c.id
JOIN findings f ON f.id = s.finding_id AND f.first_campaign_id = c.id AND f.last_campaign_id = c.id
WHERE c.root_id = $1 AND f.symbol IS NOT NULL AND NOT f.pinned
  AND f.path <> ALL (SELECT unnest(newly_shipped) FROM campaign_facts WHERE campaign_id = $1)"""


async def join_moved_functions(work: UnitOfWork, head_id: int) -> None:
    """Make one finding of two that have the same code in the same function, each on one side only."""
    at_head = {id: is_head for id, is_head in await work.db.fetch(_FOUND_ON_ONE_SIDE, head_id)}  # noqa: C416
    if len(set(at_head.values())) < 2:
        return
    findings = await work.load(at_head)
    await work.read_reports(findings)
    alike = defaultdict[Hashable, list[FindingRow]](list)
    for finding in findings:
        gist = typical_report(finding.all_gists())
        weakness = gist.cwes[0] if gist.cwes else gist.rule or gist.title
        if gist.files and gist.files[0].preamble:
            alike[finding.anchor, finding.symbol, gist.files[0].preamble, weakness].append(finding)
    for pair in alike.values():
        pair.sort(key=lambda finding: at_head[finding.id])
        if [at_head[finding.id] for finding in pair] == [False, True] and pair[0].path != pair[1].path:
            await fold(work, pair[0], pair[1], SCAN, "its function moved to another file")
    await work.save()
