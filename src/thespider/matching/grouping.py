"""Which finding each report of a batch joins: repeats first, then exact twins, then by likeness."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from thespider.matching.clusters import Cluster, agglomerate, sample
from thespider.matching.exact_duplicates import is_advisory, join_twins, twin_key, twin_reason
from thespider.matching.locations import current_spots, kept_spot, spots
from thespider.matching.rescan_matching import pair_repeats
from thespider.matching.similarity import Account, affinity, explain
from thespider.matching.types import Finding, Group, ReportSummary
from thespider.matching.weights import SHIPPED, Weights

FIRST = "first report"


def match(findings: Sequence[Finding], batch: Sequence[ReportSummary], weights: Weights = SHIPPED) -> list[Group]:
    """Put each report of the batch, which is one or more whole slices of one campaign, in exactly one group.

    `findings` must hold, whatever their status:
    - those whose place, or any citation of their reports, is in a file that the batch cites;
    - those with no place, if a report of the batch has none;
    - those that share a `tool_fingerprint` with the batch, which lets an imported log follow a renamed file.
    More findings do no harm. New findings come in the order of their first reports; no finding has two groups.
    """
    if not batch:
        return []
    results = pair_repeats(findings, batch)
    join_twins(findings, results)
    groups: dict[int, Group] = {}
    twins: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, result in enumerate(results):
        if result.finding and result.reason:
            groups.setdefault(result.finding.id, Group(finding_id=result.finding.id)).reports[position] = result.reason
        else:
            twins[twin_key(result.gist)].append(position)
    started = _join_alike(findings, batch, list(twins.values()), groups, weights) if twins else []
    return [*groups.values(), *sorted(started, key=lambda group: min(group.reports))]


def _join_alike(
    findings: Sequence[Finding],
    batch: Sequence[ReportSummary],
    twins: list[list[int]],
    groups: dict[int, Group],
    weights: Weights,
) -> list[Group]:
    """Add each set of twins to the group of the finding that it is like, and return the groups that are new."""
    started, comparable = [], []
    contested = _contested_paths(findings, batch)
    for positions in twins:
        gist = batch[positions[0]]
        # With no line, a scanner's result has nothing but its text to tell it from the others in its file.
        is_contested = any(cited.path in contested for cited in gist.files)
        if is_contested and (gist.files[0].line or not gist.by_rule) and not is_advisory(gist):
            comparable.append(positions)
        else:
            reasons = dict.fromkeys(positions, twin_reason(gist)) | {positions[0]: FIRST}
            started.append(Group(finding_id=None, reports=reasons))
    position_of = {gist: position for position, gist in enumerate(batch)} if comparable else {}
    for cluster in agglomerate(_clusters(findings, batch, groups, comparable), weights):
        group = _as_group(cluster, groups, position_of, weights)
        if group.finding_id is None:
            started.append(group)
        elif group.reports or group.absorbed:
            groups[group.finding_id] = group
    return started


def _contested_paths(findings: Sequence[Finding], batch: Sequence[ReportSummary]) -> set[str]:
    """The files in which a report has anything but its own slice's to be compared with."""
    paths = {finding.place.path for finding in findings if finding.place}
    paths.update(cited.path for finding in findings for gist in finding.reports for cited in gist.files)
    slices: dict[str, int] = {}
    paths.update(
        cited.path
        for gist in batch
        for cited in gist.files
        if slices.setdefault(cited.path, gist.slice_id) != gist.slice_id
    )
    return paths


def _clusters(
    findings: Sequence[Finding], batch: Sequence[ReportSummary], groups: dict[int, Group], twins: list[list[int]]
) -> list[Cluster]:
    """One for each set of twins, and one for each finding in their files."""
    clusters = [Cluster([Account(batch[position], spots(batch[position])) for position in each]) for each in twins]
    unchanged = (finding.place for finding in findings if finding.place and not (finding.changed or finding.foreign))
    claimed = {(place.blob, place.anchor, place.symbol) for place in unchanged if place.anchor}
    for cluster in clusters:
        cited = cluster.accounts[0].spots[0].cited
        cluster.is_claimed = (cited.blob, cited.anchor, cited.symbol) in claimed
    paths = {spot.path for cluster in clusters for account in cluster.accounts for spot in account.spots}
    for finding in findings if paths else ():
        joined = [batch[position] for position in groups[finding.id].reports] if finding.id in groups else []
        # A repeat shows where the finding is now.
        place = next((gist.files[0] for gist in joined if gist.files and not finding.pinned), finding.place)
        cited_paths = [citation.path for gist in finding.reports for citation in gist.files]
        if (place and place.path in paths) or not paths.isdisjoint(cited_paths):
            located = kept_spot(finding, place) or current_spots(finding, batch[0].campaign_id, place)
            located += [(gist, spots(gist)) for gist in joined]
            if accounts := [Account(gist, where) for gist, where in located if where]:
                clusters.append(Cluster(accounts, [finding]))
    return clusters


def _as_group(
    cluster: Cluster, groups: dict[int, Group], position_of: dict[ReportSummary, int], weights: Weights
) -> Group:
    """Take over the groups of the cluster's findings. A newcomer's reason is its likeness to a report before it."""

    def reason(account: Account, others: list[Account]) -> str:
        if len(others := sample(others)) > 1:
            others = [max(others, key=lambda other: affinity(account, other, weights))]
        return explain(account, others[0], weights)

    group = Group(finding_id=cluster.findings[0].id if cluster.findings else None)
    for finding in cluster.findings:
        if repeats := groups.pop(finding.id, None):
            group.reports |= repeats.reports
        if finding.id != group.finding_id:
            own = [account for account in cluster.accounts if account.gist in finding.reports]
            group.absorbed[finding.id] = reason(own[0], [each for each in cluster.accounts if each not in own])
    before = [account for account in cluster.accounts if account.gist not in position_of]
    newcomers = {position_of[account.gist]: account for account in cluster.accounts if account.gist in position_of}
    for position, account in sorted(newcomers.items()):
        if position not in group.reports:
            group.reports[position] = reason(account, before) if before else FIRST
        before.append(account)
    return group
