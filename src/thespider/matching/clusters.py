"""Joining new reports to each other and to findings, best pair first, by average linkage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from math import inf, log

from thespider.matching.identity import has_code_of, is_edit_of
from thespider.matching.locations import Spot, distance, flows, heads, moved, one_statement, same_code, same_function
from thespider.matching.similarity import Account, affinity
from thespider.matching.types import Finding
from thespider.matching.weights import Weights

# These bounds keep the time linear in a crowded file, and on a finding with many reports.
_NEIGHBOURS = 12
_SAMPLE = 8
_REACH = 40  # lines
# A model sometimes reports one problem twice. It is overruled only by this many reviews, and by more if others agree.
_QUORUM = 4
_SPLIT_ODDS, _SPLIT_SHARE_ODDS = 1.0, 10.0
_CROWD_ODDS = 0.3
_FAINT = -1.5  # no crowd makes up for an average affinity below this


@dataclass(eq=False)
class Cluster:
    accounts: list[Account]
    findings: list[Finding] = field(default_factory=list)  # the first is the keeper
    slices: dict[int, bool] = field(init=False)  # -> whether its results are a rule's, and so never one problem
    links: dict["Cluster", float] = field(default_factory=dict)  # to the clusters that it might join
    merged: bool = False
    is_claimed: bool = False  # its code is some finding's as it is, and so no edit of another's

    def __post_init__(self) -> None:
        self.slices = {account.gist.slice_id: account.gist.by_rule for account in self.accounts}


def agglomerate(clusters: Sequence[Cluster], weights: Weights) -> list[Cluster]:
    """Join clusters while some pair's average affinity is above zero."""
    queue: list[tuple[float, int, Cluster, Cluster]] = []
    turns = count()

    def offer(ours: Cluster, theirs: Cluster, link: float) -> None:
        ours.links[theirs] = theirs.links[ours] = link
        if link > _FAINT and (gain := link - _objection(ours, theirs)) > 0:
            heappush(queue, (-gain, next(turns), ours, theirs))

    for ours, theirs in _candidates(clusters):
        if (link := _link(ours, theirs, weights)) > _FAINT:
            offer(ours, theirs, link)
    everything = list(clusters)
    while queue:
        _, _, ours, theirs = heappop(queue)
        if ours.merged or theirs.merged:
            continue
        ours.merged = theirs.merged = True
        findings = sorted(ours.findings + theirs.findings, key=lambda finding: finding.id)
        union = Cluster(ours.accounts + theirs.accounts, findings, is_claimed=ours.is_claimed or theirs.is_claimed)
        everything.append(union)
        for other in ours.links | theirs.links:
            if not other.merged:
                total = sum(
                    len(part.accounts) * (part.links[other] if other in part.links else _link(part, other, weights))
                    for part in (ours, theirs)
                )
                offer(union, other, total / len(union.accounts))
    return [cluster for cluster in everything if not cluster.merged]


def sample(accounts: list[Account]) -> list[Account]:
    return accounts[:: -(-len(accounts) // _SAMPLE)]


def _candidates(clusters: Sequence[Cluster]) -> Iterator[tuple[Cluster, Cluster]]:
    """Pairs that are neighbours in a file, or among its citations of one weakness, function or piece of code."""
    rows: defaultdict[tuple[str, ...], dict[tuple[int, int], Cluster]] = defaultdict(dict)
    for number, cluster in enumerate(clusters):
        for account in cluster.accounts:
            for spot in account.spots:
                entry = spot.line, number
                rows[spot.path,][entry] = cluster
                for trait in (*account.weaknesses[:1], spot.cited.anchor, spot.cited.symbol):
                    if trait:
                        rows[spot.path, trait][entry] = cluster
    seen: set[tuple[int, int]] = set()
    for key, row in rows.items():
        entries = sorted(row)
        for position, (line, number) in enumerate(entries):
            ours = clusters[number]
            for other_line, other_number in entries[position + 1 : position + 1 + _NEIGHBOURS]:
                if line and other_line - line > _REACH and len(key) == 1:
                    break
                theirs = clusters[other_number]
                pair = (number, other_number) if number < other_number else (other_number, number)
                if number != other_number and not (ours.findings and theirs.findings) and pair not in seen:
                    seen.add(pair)
                    if not any(ours.slices.get(shared) for shared in theirs.slices):
                        yield ours, theirs


def _link(ours: Cluster, theirs: Cluster, weights: Weights) -> float:
    if theirs.findings and not ours.findings:
        ours, theirs = theirs, ours
    others = sample(theirs.accounts)
    if ours.findings and not theirs.findings and ours.findings[0].pinned:
        # A person may have merged reports that are far apart, and each of them stands for the finding.
        return max(affinity(one, other, weights) for one in ours.accounts for other in others[:2])
    scores = [affinity(one, other, weights) for one in sample(ours.accounts) for other in others]
    return sum(scores) / len(scores)


def _objection(ours: Cluster, theirs: Cluster) -> float:
    """What speaks against joining two clusters, apart from their likeness, in log-odds."""
    ours, theirs = sorted((ours, theirs), key=lambda cluster: cluster.findings[0].id if cluster.findings else inf)
    if ours.accounts[0].gist.advisory != theirs.accounts[0].gist.advisory:
        return inf
    if theirs.findings and not all(map(_may_merge, ours.findings + theirs.findings)):
        return inf
    if ours.findings and _is_other_flaw(ours, theirs):
        return inf
    if not (shared := ours.slices.keys() & theirs.slices.keys()):
        # Were they two problems, some review would probably have reported both.
        return max(_FAINT, -_CROWD_ODDS * log(len(ours.slices) * len(theirs.slices)))
    reviews = max(len(ours.slices), len(theirs.slices))
    if reviews < _QUORUM or any(ours.slices[slice_id] for slice_id in shared):
        return inf
    return _SPLIT_ODDS + _SPLIT_SHARE_ODDS * len(shared) / reviews


def _may_merge(finding: Finding) -> bool:
    """Nobody has worked on it, and this snapshot has its code."""
    return finding.status == "new" and not (finding.pinned or finding.changed or finding.foreign)


def _is_other_flaw(known: Cluster, new: Cluster) -> bool:
    """Nearness is not enough to join a finding that is settled, or older than this version of the file.

    Otherwise a new flaw beside a known one would be dismissed with it, or pass a gate as old.
    """
    finding, newcomers = known.findings[0], sample(new.accounts)
    if finding.changed or finding.foreign:
        firsts = (newcomer.spots[0].cited for newcomer in newcomers)
        return new.is_claimed or not any(has_code_of(finding, cited) or is_edit_of(finding, cited) for cited in firsts)
    if not (finding.is_settled or _versions(known) - _versions(new)):
        return False
    return not any(_is_same_flaw(finding, account, newcomer) for newcomer in newcomers for account in known.accounts)


def _versions(cluster: Cluster) -> set[str | int]:
    return {account.spots[0].cited.blob or account.gist.campaign_id for account in cluster.accounts}


def _is_same_flaw(finding: Finding, known: Account, new: Account) -> bool:
    ours, theirs = known.spots[0], new.spots[0]
    is_one_tool = new.gist.by_rule and new.gist.reviewer == known.gist.reviewer
    if is_one_tool and finding.is_settled and not has_code_of(finding, theirs.cited):
        return False  # had it meant the same, it would have repeated itself
    is_guarded = finding.is_settled or not finding.takes_edits
    is_elsewhere = ours.path != theirs.path or not same_function(ours.cited, theirs.cited)
    is_untouched = bool(theirs.cited.blob) and any(spot.cited.blob == theirs.cited.blob for spot in known.spots)
    is_older = known.gist.campaign_id != new.gist.campaign_id
    if is_guarded and is_elsewhere and is_older and not is_untouched:
        return False  # a new caller of a flawed helper cites that helper too
    return any(
        spot.path == other.path and _is_same_spot(finding, spot, other) for spot in known.spots for other in new.spots
    )


def _is_same_spot(finding: Finding, known: Spot, new: Spot) -> bool:
    if (known.line == new.line and known.version == new.version) or moved(known, new) or one_statement(known, new):
        return True
    settled = finding.is_settled
    untouched = bool(new.cited.blob) and new.cited.blob == known.cited.blob  # so nobody has added a flaw
    if (untouched or not settled) and (flows(known, new) or heads(known, new)):
        return True
    miscounted = untouched and not (new.cited.quote and new.cited.grounded)  # its anchor is then of the wrong line
    if miscounted or (same := same_code(known.cited, new.cited)) is None:
        return not settled or distance(known, new).ranges <= 1
    if not same:
        return known.line == new.line and not settled and is_edit_of(finding, new.cited)
    if not same_function(known.cited, new.cited):
        return False
    # Equal code on another line of one version is another flaw, if that code is there at all.
    return known.version != new.version or new.cited.grounded is False or distance(known, new).ranges == 0
