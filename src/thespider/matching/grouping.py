"""Which finding each report of a batch joins."""

from collections.abc import Sequence

from thespider.matching.gists import Finding, Gist, Group


def match(findings: Sequence[Finding], batch: Sequence[Gist]) -> list[Group]:
    """Put each report of the batch, which is one or more whole slices of one campaign, in exactly one group.

    `findings` must hold, whatever their status:
    - those whose place, or any citation of their reports, is in a file that the batch cites;
    - those with no place, if a report of the batch has none;
    - those that share a `tool_fingerprint` with the batch, which lets an imported log follow a renamed file.
    More findings do no harm. New findings come in the order of their first reports; no finding has two groups.
    """
    known = {_key(gist): finding.id for finding in findings for gist in finding.reports}
    groups: dict[object, Group] = {}
    for position, gist in enumerate(batch):
        key = _key(gist)
        group = groups.setdefault(known.get(key, key), Group(finding_id=known.get(key)))
        group.reports[position] = "same place and weakness" if group.finding_id or group.reports else "first report"
    return list(groups.values())


def _key(gist: Gist) -> object:
    weakness = gist.cwes[0] if gist.cwes else gist.rule or gist.title
    if not gist.files:
        return gist.title, gist.text, weakness
    place = gist.files[0]
    return place.path, place.anchor or place.quote or place.line, weakness
