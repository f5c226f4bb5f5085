"""Joining new reports to each other and to findings, best pair first, by average linkage."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain, count, product
from math import ceil, inf, log

from thespider.matching.credentials import are_other_credentials
from thespider.matching.identity import has_code_of, is_edit_of, is_same_code, is_same_function
from thespider.matching.links import list_leads, list_steps
from thespider.matching.locations import (
    Location,
    cites_whole_function,
    distance,
    has_data_flow,
    is_moved_code,
    is_one_statement,
)
from thespider.matching.similarity import LocatedReport, affinity, are_other_access_flaws, linked_affinity
from thespider.matching.types import Finding
from thespider.matching.weights import Weights

# These bounds keep the time linear in a crowded file, and on a finding with many reports.
_NEIGHBOURS = 12
_LINKED_NEIGHBOURS = 40
_SAMPLE_SIZE = 8
_PINNED_SAMPLE_SIZE = 2
_REACH = 40  # lines
# A model sometimes reports one problem twice. It is overruled only by this many reviews, and by more if others agree.
_QUORUM = 4
_SPLIT_SHARE_ODDS = 10.0  # times the share of the larger cluster's reviews that report both
_EITHER_SHARE_ODDS = 3.0  # times the share of the smaller one's that do not
_CROWD_ODDS = 0.3
_MIN_LINK = -1.5  # no crowd makes up for an average affinity below this


class Cluster:
    """Reports, and perhaps findings, that are taken for one problem."""

    def __init__(self, members: list[LocatedReport], findings: list[Finding], *, is_claimed: bool = False) -> None:
        self.members = members
        self.findings = findings  # the first absorbs the others
        self.is_claimed = is_claimed  # its code is some finding's as it is, and so no edit of another's
        # slice id -> whether its results are a rule's, of which two are never one problem
        self.slices = {member.report.slice_id: member.report.by_rule for member in members}
        self.links: dict[Cluster, float] = {}  # its average affinity to each cluster that it might join
        self.has_leads = any(member.has_leads for member in members)
        self.merged = False


def agglomerate(clusters: Sequence[Cluster], weights: Weights) -> list[Cluster]:
    """Join clusters while some pair's average affinity is above zero."""
    queue: list[tuple[float, int, Cluster, Cluster]] = []
    tie_breakers = count()

    def add_link(ours: Cluster, theirs: Cluster, link: float) -> None:
        ours.links[theirs] = link
        theirs.links[ours] = link
        if link > _MIN_LINK:
            gain = link - _join_penalty(ours, theirs, weights)
            if gain > 0:
                heappush(queue, (-gain, next(tie_breakers), ours, theirs))

    for ours, theirs in _find_candidate_pairs(clusters):
        link = _compute_link(ours, theirs, weights)
        if link > _MIN_LINK:
            add_link(ours, theirs, link)
    all_clusters = list(clusters)
    while queue:
        _, _, ours, theirs = heappop(queue)
        if ours.merged or theirs.merged:
            continue
        union = _merge(ours, theirs)
        all_clusters.append(union)
        for other in ours.links | theirs.links:
            if other.merged:
                continue
            if union.has_leads or other.has_leads:
                add_link(union, other, _compute_link(union, other, weights))
            else:
                total = _weigh_link(ours, other, weights) + _weigh_link(theirs, other, weights)
                add_link(union, other, total / len(union.members))
    return [cluster for cluster in all_clusters if not cluster.merged]


def sample(members: list[LocatedReport]) -> list[LocatedReport]:
    """Return a few of them, evenly spaced."""
    return members[:: ceil(len(members) / _SAMPLE_SIZE)]


def _merge(ours: Cluster, theirs: Cluster) -> Cluster:
    ours.merged = True
    theirs.merged = True
    findings = sorted(ours.findings + theirs.findings, key=lambda finding: finding.id)
    return Cluster(ours.members + theirs.members, findings, is_claimed=ours.is_claimed or theirs.is_claimed)


def _weigh_link(part: Cluster, other: Cluster, weights: Weights) -> float:
    """Return the link from one half of a merged cluster to another cluster, times that half's size."""
    link = part.links.get(other)
    if link is None:
        link = _compute_link(part, other, weights)
    return len(part.members) * link


def _find_candidate_pairs(clusters: Sequence[Cluster]) -> Iterator[tuple[Cluster, Cluster]]:
    """Yield each pair that is worth comparing, once."""
    seen: set[tuple[int, int]] = set()
    for index, other_indexes in chain(_find_neighbours(clusters), _follow_leads(clusters)):
        ours = clusters[index]
        for other_index in other_indexes:
            theirs = clusters[other_index]
            pair = (index, other_index) if index < other_index else (other_index, index)
            if index == other_index or (ours.findings and theirs.findings) or pair in seen:
                continue
            seen.add(pair)
            share_a_scan = any(ours.slices.get(slice_id) for slice_id in theirs.slices)
            if not share_a_scan:
                yield ours, theirs


def _find_neighbours(clusters: Sequence[Cluster]) -> Iterator[tuple[int, list[int]]]:
    """Yield a cluster's index with the next in its file, and among citations of its weakness, function or code."""
    for (_, trait), unsorted in _index_locations(clusters).items():
        entries = sorted(unsorted)
        for position, (line, index) in enumerate(entries[:-1]):
            last_line = line + _REACH if trait is None and line else inf
            following = entries[position + 1 : position + 1 + _NEIGHBOURS]
            yield index, [other_index for other_line, other_index in following if other_line <= last_line]


def _follow_leads(clusters: Sequence[Cluster]) -> Iterator[tuple[int, list[int]]]:
    """Yield a cluster's index with those of the clusters that its flows and routes lead to."""
    if not any(cluster.has_leads for cluster in clusters):
        return
    ends: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
    for index, cluster in enumerate(clusters):
        for member in cluster.members:
            for citation in (member.report.files[0], *list_steps(member.report)[:1]):
                ends[citation.path].add((citation.line or 0, index))
    sorted_ends = {path: sorted(entries) for path, entries in ends.items()}
    for index, cluster in enumerate(clusters):
        leading = (member.report for member in cluster.members if member.has_leads)
        for lead in dict.fromkeys(lead for report in leading for lead in list_leads(report, _REACH)):
            entries = sorted_ends.get(lead.path, [])
            start = bisect_left(entries, (lead.line, 0))
            yield index, [other for line, other in entries[start : start + _LINKED_NEIGHBOURS] if line <= lead.end]


def _index_locations(clusters: Sequence[Cluster]) -> dict[tuple[str, str | None], set[tuple[int, int]]]:
    """Return each cited line with its cluster's index, by path and trait. The trait None has the whole file's."""
    entries: defaultdict[tuple[str, str | None], set[tuple[int, int]]] = defaultdict(set)
    for index, cluster in enumerate(clusters):
        for member in cluster.members:
            for location in member.locations:
                entry = (location.line, index)
                entries[location.path, None].add(entry)
                for trait in (*member.weaknesses[:1], location.citation.anchor, location.citation.symbol):
                    if trait:
                        entries[location.path, trait].add(entry)
    return entries


def _compute_link(ours: Cluster, theirs: Cluster, weights: Weights) -> float:
    """Return the average affinity of two clusters' reports."""
    if theirs.findings and not ours.findings:
        ours, theirs = theirs, ours
    others = sample(theirs.members)
    if ours.findings and not theirs.findings and ours.findings[0].pinned:
        # A person may have merged reports that are far apart, and each of them stands for the finding.
        others = others[:_PINNED_SAMPLE_SIZE]
        return max(affinity(member, other, weights) for member in ours.members for other in others)
    if not (ours.has_leads or theirs.has_leads):
        return _average_affinity(sample(ours.members), others, weights)
    # Linked reports lie far apart, so each end of the flaw stands for the whole.
    ends = product(_split_by_end(ours.members), _split_by_end(theirs.members))
    nearby = max(_average_affinity(our_end, their_end, weights) for our_end, their_end in ends)
    return max(nearby, *(linked_affinity(member, other) for member in sample(ours.members) for other in others))


def _average_affinity(ours: list[LocatedReport], theirs: list[LocatedReport], weights: Weights) -> float:
    scores = [affinity(member, other, weights) for member in ours for other in theirs]
    return sum(scores) / len(scores)


def _split_by_end(members: list[LocatedReport]) -> Iterable[list[LocatedReport]]:
    """Return a few of the reports, by the statement that they cite first."""
    by_statement: defaultdict[tuple[str, str | None], list[LocatedReport]] = defaultdict(list)
    for member in sample(members):
        location = member.locations[0]
        by_statement[location.path, location.citation.anchor].append(member)
    return by_statement.values()


def _join_penalty(ours: Cluster, theirs: Cluster, weights: Weights) -> float:
    """Return what speaks against joining two clusters, apart from their similarity, in log-odds."""
    if _oldest_finding_id(theirs) < _oldest_finding_id(ours):
        ours, theirs = theirs, ours
    if ours.members[0].report.advisory != theirs.members[0].report.advisory:
        return inf
    if are_other_credentials((member.report for member in ours.members), (member.report for member in theirs.members)):
        return inf
    if theirs.findings and not all(map(_may_merge, ours.findings + theirs.findings)):
        return inf
    if ours.findings and (_is_other_flaw(ours, theirs) or _is_other_access_flaw(ours, theirs, weights)):
        return inf
    return _weigh_reviews(ours, theirs)


def _weigh_reviews(ours: Cluster, theirs: Cluster) -> float:
    """Return the log-odds of two problems. Reviews that report both speak for two, and the others for one."""
    fewer, more = sorted((len(ours.slices), len(theirs.slices)))
    least = max(_MIN_LINK, -_CROWD_ODDS * log(fewer * more))
    shared_slices = ours.slices.keys() & theirs.slices.keys()
    if not shared_slices:
        return least
    if more < _QUORUM or any(ours.slices[slice_id] for slice_id in shared_slices):
        return inf
    both = len(shared_slices)
    return max(least, _SPLIT_SHARE_ODDS * both / more - _EITHER_SHARE_ODDS * (1 - both / fewer))


def _oldest_finding_id(cluster: Cluster) -> float:
    return cluster.findings[0].id if cluster.findings else inf


def _may_merge(finding: Finding) -> bool:
    """Whether nobody has worked on it, and this snapshot has its code."""
    return finding.status == "new" and not (finding.pinned or finding.changed or finding.foreign)


def _is_other_flaw(known: Cluster, new: Cluster) -> bool:
    """Whether the new reports are merely near a finding that is settled, or older than this version of the file.

    They must not join it: a new flaw beside a known one would be dismissed with it, or pass a gate as old.
    """
    finding = known.findings[0]
    newcomers = sample(new.members)
    if finding.changed or finding.foreign:
        if new.is_claimed:
            return True
        citations = (newcomer.locations[0].citation for newcomer in newcomers)
        return not any(has_code_of(finding, citation) or is_edit_of(finding, citation) for citation in citations)
    if not finding.is_settled and _list_versions(known) <= _list_versions(new):
        return False
    return not any(_is_same_flaw(finding, member, newcomer) for newcomer in newcomers for member in known.members)


def _is_other_access_flaw(known: Cluster, new: Cluster, weights: Weights) -> bool:
    """Whether the new reports may be of a second access flaw, which a decision or an old finding would cover up."""
    finding = known.findings[0]
    if not (finding.is_settled or finding.predates_change or finding.changed or finding.foreign):
        return False
    newcomers = sample(new.members)
    return all(are_other_access_flaws(member, other, weights) for member in known.members for other in newcomers)


def _list_versions(cluster: Cluster) -> set[str | int]:
    return {member.locations[0].citation.blob or member.report.campaign_id for member in cluster.members}


def _is_same_flaw(finding: Finding, known: LocatedReport, new: LocatedReport) -> bool:
    is_same_scanner = new.report.by_rule and new.report.reviewer == known.report.reviewer
    if is_same_scanner and finding.is_settled and not has_code_of(finding, new.locations[0].citation):
        return False  # had it meant the same, it would have repeated itself
    is_guarded = finding.is_settled or not finding.takes_edits
    if is_guarded and _is_new_code_elsewhere(known, new):
        return False  # a new caller of a flawed helper cites that helper too
    if not (finding.is_settled or finding.predates_change) and linked_affinity(known, new) > 0:
        return True
    for known_location in known.locations:
        for new_location in new.locations:
            if known_location.path == new_location.path and _is_same_location(finding, known_location, new_location):
                return True
    return False


def _is_new_code_elsewhere(known: LocatedReport, new: LocatedReport) -> bool:
    """Whether a later campaign's report is mainly about another function, in a file version that `known` never saw."""
    if known.report.campaign_id == new.report.campaign_id:
        return False
    ours = known.locations[0]
    theirs = new.locations[0]
    if ours.path == theirs.path and is_same_function(ours.citation, theirs.citation):
        return False
    blob = theirs.citation.blob
    return not blob or all(location.citation.blob != blob for location in known.locations)


def _is_same_location(finding: Finding, known: Location, new: Location) -> bool:
    if known.line == new.line and known.version == new.version:
        return True
    if is_moved_code(known, new) or is_one_statement(known, new):
        return True
    is_settled = finding.is_settled
    is_untouched = bool(new.citation.blob) and new.citation.blob == known.citation.blob  # so nobody has added a flaw
    if (is_untouched or not is_settled) and (has_data_flow(known, new) or cites_whole_function(known, new)):
        return True
    # Without a quote that was found, its anchor may be of the wrong line.
    may_be_miscounted = is_untouched and not (new.citation.quote and new.citation.grounded)
    same_code = None if may_be_miscounted else is_same_code(known.citation, new.citation)
    if same_code is None:
        return not is_settled or distance(known, new).ranges <= 1
    if not same_code:
        return known.line == new.line and not is_settled and is_edit_of(finding, new.citation)
    if not is_same_function(known.citation, new.citation):
        return False
    # Equal code on another line of one version is another flaw, if that code is there at all.
    return known.version != new.version or new.citation.grounded is False or distance(known, new).ranges == 0
