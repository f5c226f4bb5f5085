"""How closely two weaknesses are related, by MITRE's CWE hierarchy."""

import json
from collections import Counter
from functools import cache, lru_cache
from math import log
from pathlib import Path

from thespider.matching.types import ReportSummary

_PEER_KINSHIP = 0.5
CLOSE_KIN = 0.85  # as are a narrow weakness and its parent, which reviewers use for one another


def weaknesses(gist: ReportSummary) -> tuple[str, ...]:
    """Its CWEs, or its advisory: two advisories are two problems whatever their CWEs."""
    return (gist.advisory.id,) if gist.advisory else tuple(gist.cwes[:4])


@lru_cache(maxsize=65536)
def kinship(ours: tuple[str, ...], theirs: tuple[str, ...]) -> float:
    """1 for a shared weakness, falling to 0 as the closest pair's common ancestor gets broader."""
    return max((_kinship(one, other) for one in ours for other in theirs), default=0.0)


def _kinship(one: str, other: str) -> float:
    if one == other:
        return 1.0
    lineages, specificity, peers = _hierarchy()
    if one not in lineages or other not in lineages:
        return 0.0
    # Lin's similarity: how much of what the two say is said by an ancestor of both.
    shared = max((specificity[ancestor] for ancestor in lineages[one] & lineages[other]), default=0.0)
    return max(2 * shared / (specificity[one] + specificity[other]), _PEER_KINSHIP * (frozenset((one, other)) in peers))


@cache
def _hierarchy() -> tuple[dict[str, set[str]], dict[str, float], set[frozenset[str]]]:
    table = json.loads(Path(__file__).with_name("cwes.json").read_bytes())

    def lineage(number: int) -> set[str]:
        return {f"CWE-{number}"}.union(*map(lineage, table["parents"].get(str(number), ())))

    numbers = {*map(int, table["parents"]), *(parent for parents in table["parents"].values() for parent in parents)}
    lineages = {f"CWE-{number}": lineage(number) for number in numbers}
    descendants = Counter(ancestor for ancestors in lineages.values() for ancestor in ancestors)
    specificity = {cwe: log(len(lineages) / count) for cwe, count in descendants.items()}
    peers = {frozenset((f"CWE-{one}", f"CWE-{other}")) for one, others in table["peers"].items() for other in others}
    return lineages, specificity, peers
