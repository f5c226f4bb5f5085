"""Which finding each report of a batch joins: repeats first, then exact twins, then by likeness."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from thespider.matching.clusters import Cluster, agglomerate, sample
from thespider.matching.gists import Finding, Gist, Group
from thespider.matching.pairs import Account, affinity, explain
from thespider.matching.repeats import Result, pair_across_files, pair_in_file
from thespider.matching.spots import current_spots, spots
from thespider.matching.weaknesses import weaknesses
from thespider.matching.weights import SHIPPED, Weights
from thespider.wire.reports import Citation

FIRST = "first report"
_NOWHERE = Citation(path="")


def match(findings: Sequence[Finding], batch: Sequence[Gist], weights: Weights = SHIPPED) -> list[Group]:
    """Put each report of the batch, which is one or more whole slices of one campaign, in exactly one group.

    `findings` must hold, whatever their status:
    - those whose place, or any citation of their reports, is in a file that the batch cites;
    - those with no place, if a report of the batch has none;
    - those that share a `tool_fingerprint` with the batch, which lets an imported log follow a renamed file.
    More findings do no harm. New findings come in the order of their first reports; no finding has two groups.
    """
    if not batch:
        return []
    groups: dict[int, Group] = {}

    def group_of(finding: Finding) -> Group:
        return groups.get(finding.id) or groups.setdefault(finding.id, Group(finding_id=finding.id))

    results = _pair_repeats(findings, batch)
    for position, result in enumerate(results):
        if result.finding and result.reason:
            group_of(result.finding).reports[position] = result.reason
    if not (rest := [position for position, result in enumerate(results) if not result.finding]):
        return list(groups.values())

    twins: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position in rest:
        twins[_twin_key(batch[position])].append(position)
    homes = _homes(findings, results)
    loose = []
    for key, positions in twins.items():
        if home := homes.get(key):
            group_of(home).reports.update(dict.fromkeys(positions, _twin_reason(batch[positions[0]])))
        else:
            loose.append(positions)

    started = []
    contested = _contested_paths(findings, batch)
    comparable = []
    for positions in loose:
        gist = batch[positions[0]]
        if any(cited.path in contested for cited in gist.files) and not (gist.mechanical and not gist.files[0].line):
            comparable.append(positions)
        else:
            reports = dict.fromkeys(positions, _twin_reason(gist))
            reports[positions[0]] = FIRST
            started.append(Group(finding_id=None, reports=reports))

    position_of = {gist: position for position, gist in enumerate(batch)} if comparable else {}
    for cluster in agglomerate(_clusters(findings, batch, groups, comparable), weights):
        group = group_of(cluster.findings[0]) if cluster.findings else Group(finding_id=None)
        _record(cluster, group, groups, position_of, weights)
        if not cluster.findings:
            started.append(group)
    started.sort(key=lambda group: min(group.reports))
    return [group for group in groups.values() if group.reports or group.absorbed] + started


def _pair_repeats(findings: Sequence[Finding], batch: Sequence[Gist]) -> list[Result]:
    campaign_id = batch[0].campaign_id
    results = []
    fresh: defaultdict[tuple[str, int], defaultdict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for gist in batch:
        cited = gist.files[0] if gist.files else _NOWHERE
        results.append(result := Result(gist, cited, cited.line or 0))
        if gist.scanner:
            fresh[gist.reviewer, gist.slice_id][cited.path].append(result)
    if not fresh:
        return results
    earlier: defaultdict[str, defaultdict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        for gist, cited_spots in current_spots(finding, campaign_id, finding.place):
            if gist.campaign_id != campaign_id:
                spot = cited_spots[0] if cited_spots else None
                result = Result(gist, spot.cited, spot.line, finding) if spot else Result(gist, _NOWHERE, 0, finding)
                earlier[gist.reviewer][spot.path if spot else ""].append(result)
    for (reviewer, _), files in fresh.items():
        known = earlier[reviewer]
        for path, news in files.items():
            if olds := [old for old in known.get(path, ()) if not old.reason]:
                pair_in_file(olds, news)
        # In a run the worker follows renames, and a slice is only a part of the repository.
        if came := [new for path in files.keys() - known.keys() for new in files[path] if not new.cited.blob]:
            pair_across_files([old for path in known.keys() - files.keys() for old in known[path]], came)
    return results


def _twin_key(gist: Gist) -> Hashable:
    """Equal for reports of one snapshot that name the same line and weakness or, with no line, are identical."""
    if gist.files and (cited := gist.files[0]).line:
        return cited.path, cited.line, weaknesses(gist)[:1] or gist.rule or gist.title
    return gist.files[0].path if gist.files else None, gist.rule, gist.title, gist.text, tuple(gist.cwes)


def _twin_reason(gist: Gist) -> str:
    return "same line, same weakness" if gist.files and gist.files[0].line else "identical report"


def _homes(findings: Sequence[Finding], results: list[Result]) -> dict[Hashable, Finding]:
    """The finding for each twin key that one finding holds, in this snapshot or with no line to go stale."""
    campaign_id = results[0].gist.campaign_id
    held: Iterable[tuple[Gist, Finding]] = (
        *((result.gist, result.finding) for result in results if result.finding),
        *(
            (gist, finding)
            for finding in findings
            for gist in finding.reports
            if gist.campaign_id == campaign_id or not (gist.files and gist.files[0].line)
        ),
    )
    homes: dict[Hashable, Finding] = {}
    disputed = set()
    for gist, finding in held:
        if homes.setdefault(key := _twin_key(gist), finding) is not finding and gist.files:
            disputed.add(key)  # a person has split them, so the wording must decide
    return {key: finding for key, finding in homes.items() if key not in disputed}


def _contested_paths(findings: Sequence[Finding], batch: Sequence[Gist]) -> set[str]:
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
    findings: Sequence[Finding], batch: Sequence[Gist], groups: dict[int, Group], twins: list[list[int]]
) -> list[Cluster]:
    """One for each set of twins, and one for each finding in their files."""
    clusters = [Cluster([Account(batch[position], spots(batch[position])) for position in each]) for each in twins]
    paths = {spot.path for cluster in clusters for account in cluster.accounts for spot in account.spots}
    for finding in findings if paths else ():
        joined = [batch[position] for position in groups[finding.id].reports] if finding.id in groups else []
        # A repeat shows where the finding is now.
        place = next((gist.files[0] for gist in joined if gist.files and not finding.pinned), finding.place)
        cited = [cited.path for gist in finding.reports for cited in gist.files]
        if (place and place.path in paths) or not paths.isdisjoint(cited):
            located = current_spots(finding, batch[0].campaign_id, place) + [(gist, spots(gist)) for gist in joined]
            if accounts := [Account(gist, where) for gist, where in located if where]:
                clusters.append(Cluster(accounts, [finding]))
    return clusters


def _record(
    cluster: Cluster, group: Group, groups: dict[int, Group], position_of: dict[Gist, int], weights: Weights
) -> None:
    """Write a cluster into its group. Each newcomer's reason is its likeness to the nearest report before it."""

    def reason(account: Account, others: list[Account]) -> str:
        if not others:
            return FIRST
        return explain(account, max(others, key=lambda other: affinity(account, other, weights)), weights)

    for absorbed in cluster.findings[1:]:
        own = set(absorbed.reports)
        ours = [account for account in cluster.accounts if account.gist in own]
        group.absorbed[absorbed.id] = reason(ours[0], sample([each for each in cluster.accounts if each not in ours]))
        if left := groups.pop(absorbed.id, None):
            group.reports.update(left.reports)
    before = [account for account in cluster.accounts if account.gist not in position_of]
    newcomers = {position_of[account.gist]: account for account in cluster.accounts if account.gist in position_of}
    for position in sorted(newcomers):
        if position not in group.reports:
            group.reports[position] = reason(newcomers[position], before and sample(before))
        before.append(newcomers[position])
