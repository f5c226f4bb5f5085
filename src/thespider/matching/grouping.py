"""Which finding each report of a batch joins: a scanner's repeats first, then exact duplicates, then by similarity."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from thespider.matching.clusters import Cluster, agglomerate, sample
from thespider.matching.credentials import group_historic, is_only_in_history, join_copies
from thespider.matching.exact_duplicates import duplicate_key, duplicate_reason, is_advisory, join_duplicates
from thespider.matching.locations import locate_dismissed_code, locate_finding, locate_report
from thespider.matching.rescan_matching import pair_repeats
from thespider.matching.similarity import LocatedReport, affinity, explain, linked_affinity
from thespider.matching.types import Finding, Group, ReportSummary
from thespider.matching.weights import SHIPPED, Weights

FIRST_REPORT = "first report"


def match(findings: Sequence[Finding], batch: Sequence[ReportSummary], weights: Weights = SHIPPED) -> list[Group]:
    """Put each report of the batch, which is one or more whole slices of one campaign, in exactly one group.

    `findings` must hold, whatever their status:
    - those whose place, or any of their reports' `list_paths`, is among those of the batch;
    - those with no place, if a report of the batch has none;
    - those that share a `tool_fingerprint` with the batch, which lets an imported log follow a renamed file.
    More findings do no harm. New findings come in the order of their first reports; no finding has two groups.
    """
    historic = {position: report for position, report in enumerate(batch) if is_only_in_history(report)}
    if not historic:
        return _match_code(findings, batch, weights)
    positions = [position for position in range(len(batch)) if position not in historic]
    groups = _match_code(findings, [batch[position] for position in positions], weights)
    for group in groups:
        group.reports = {positions[index]: reason for index, reason in group.reports.items()}
    return _combine([*groups, *group_historic(findings, historic)])


def _combine(groups: list[Group]) -> list[Group]:
    """Return one group for each finding, and then those that start new findings."""
    keepers = {absorbed_id: group.finding_id for group in groups for absorbed_id in group.absorbed}
    known: dict[int | None, Group] = {}
    for group in groups:
        if group.finding_id is not None:
            first = known.setdefault(keepers.get(group.finding_id, group.finding_id), group)
            first.reports |= group.reports
    new_groups = [group for group in groups if group.finding_id is None]
    return [*known.values(), *sorted(new_groups, key=lambda group: min(group.reports))]


def _match_code(findings: Sequence[Finding], batch: Sequence[ReportSummary], weights: Weights) -> list[Group]:
    if not batch:
        return []
    results = pair_repeats(findings, batch)
    join_copies(findings, results)
    join_duplicates(findings, results)
    groups: dict[int, Group] = {}
    unmatched: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, result in enumerate(results):
        if result.finding and result.reason:
            group = groups.setdefault(result.finding.id, Group(finding_id=result.finding.id))
            group.reports[position] = result.reason
        else:
            unmatched[duplicate_key(result.report)].append(position)
    if not unmatched:
        return list(groups.values())
    new_groups = _join_similar(findings, batch, list(unmatched.values()), groups, weights)
    new_groups.sort(key=lambda group: min(group.reports))
    return [*groups.values(), *new_groups]


def _join_similar(
    findings: Sequence[Finding],
    batch: Sequence[ReportSummary],
    duplicate_sets: list[list[int]],
    groups: dict[int, Group],
    weights: Weights,
) -> list[Group]:
    """Add each set of duplicates to the group of a similar finding, and return the groups that start new findings."""
    new_groups = []
    comparable = []
    shared_paths = _find_shared_paths(findings, batch)
    for positions in duplicate_sets:
        report = batch[positions[0]]
        if _is_comparable(report, shared_paths):
            comparable.append(positions)
        else:
            reasons = dict.fromkeys(positions, duplicate_reason(report))
            reasons[positions[0]] = FIRST_REPORT
            new_groups.append(Group(finding_id=None, reports=reasons))
    if not comparable:
        return new_groups
    clusters = _cluster_duplicates(findings, batch, comparable)
    clusters += _cluster_findings(findings, batch, groups, _list_paths(clusters))
    batch_positions = {report: position for position, report in enumerate(batch)}
    for cluster in agglomerate(clusters, weights):
        group = _make_group(cluster, groups, batch_positions, weights)
        if group.finding_id is None:
            new_groups.append(group)
        elif group.reports or group.absorbed:
            groups[group.finding_id] = group
    return new_groups


def _find_shared_paths(findings: Sequence[Finding], batch: Sequence[ReportSummary]) -> set[str]:
    """Return the files in which a report can be compared with a finding, or with another slice's report."""
    paths = set()
    for finding in findings:
        if finding.place:
            paths.add(finding.place.path)
        for report in finding.reports:
            paths.update(report.list_paths())
    first_slices: dict[str, int] = {}
    for report in batch:
        for path in report.list_paths():
            if first_slices.setdefault(path, report.slice_id) != report.slice_id:
                paths.add(path)
    return paths


def _is_comparable(report: ReportSummary, shared_paths: set[str]) -> bool:
    if is_advisory(report) or shared_paths.isdisjoint(report.list_paths()):
        return False
    # With no line, a scanner's result has nothing but its text to tell it from the others in its file.
    return bool(report.files[0].line) or not report.by_rule


def _cluster_duplicates(
    findings: Sequence[Finding], batch: Sequence[ReportSummary], duplicate_sets: list[list[int]]
) -> list[Cluster]:
    """Make a cluster of each set of duplicates."""
    claimed_code = set()
    for finding in findings:
        place = finding.place
        if place and place.anchor and not (finding.changed or finding.foreign):
            claimed_code.add((place.blob, place.anchor, place.symbol))
    clusters = []
    for positions in duplicate_sets:
        members = [LocatedReport(batch[position], locate_report(batch[position])) for position in positions]
        citation = members[0].locations[0].citation
        is_claimed = (citation.blob, citation.anchor, citation.symbol) in claimed_code
        clusters.append(Cluster(members, [], is_claimed=is_claimed))
    return clusters


def _list_paths(clusters: list[Cluster]) -> set[str]:
    paths = set()
    for cluster in clusters:
        for member in cluster.members:
            paths.update(member.report.list_paths())
    return paths


def _cluster_findings(
    findings: Sequence[Finding], batch: Sequence[ReportSummary], groups: dict[int, Group], paths: set[str]
) -> list[Cluster]:
    """Make a cluster of each finding in those files, with the batch's reports that have already joined it."""
    clusters = []
    for finding in findings:
        joined = [batch[position] for position in groups[finding.id].reports] if finding.id in groups else []
        if not joined and any(map(is_only_in_history, finding.reports)):
            continue
        place = finding.place
        if not finding.pinned:
            # A repeat shows where the finding is now.
            place = next((report.files[0] for report in joined if report.files), place)
        if not ((place and place.path in paths) or _cites_any(finding, paths)):
            continue
        located = locate_dismissed_code(finding, place) or locate_finding(finding, batch[0].campaign_id, place)
        located += [(report, locate_report(report)) for report in joined]
        members = [LocatedReport(report, locations) for report, locations in located if locations]
        if members:
            clusters.append(Cluster(members, [finding]))
    return clusters


def _cites_any(finding: Finding, paths: set[str]) -> bool:
    return any(not paths.isdisjoint(report.list_paths()) for report in finding.reports)


def _make_group(
    cluster: Cluster, groups: dict[int, Group], batch_positions: dict[ReportSummary, int], weights: Weights
) -> Group:
    """Turn a cluster into one group, taking the groups of its findings out of `groups`."""
    group = Group(finding_id=cluster.findings[0].id if cluster.findings else None)
    for finding in cluster.findings:
        if finding.id in groups:
            group.reports |= groups.pop(finding.id).reports
        if finding.id != group.finding_id:
            own = [member for member in cluster.members if member.report in finding.reports]
            others = [member for member in cluster.members if member not in own]
            group.absorbed[finding.id] = _explain_joining(own[0], others, weights)
    earlier = []
    newcomers = {}
    for member in cluster.members:
        if member.report in batch_positions:
            newcomers[batch_positions[member.report]] = member
        else:
            earlier.append(member)
    for position, member in sorted(newcomers.items()):
        if position not in group.reports:
            group.reports[position] = _explain_joining(member, earlier, weights) if earlier else FIRST_REPORT
        earlier.append(member)
    return group


def _explain_joining(member: LocatedReport, others: list[LocatedReport], weights: Weights) -> str:
    """Say what a report has in common with the most similar of the others."""
    candidates = sample(others)
    closest = candidates[0]
    if len(candidates) > 1:
        closest = max(
            candidates, key=lambda other: max(affinity(member, other, weights), linked_affinity(member, other))
        )
    return explain(member, closest, weights)
