"""Which reports are one finding, and how likely that finding is to be real. Pure.

batch = [Gist.of(report, reviewer=…, scanner=…, slice_id=…, campaign_id=…) for report in reports]
for group in match(findings, batch): …     # `match` says which findings to load
canonical(gists)                           # a finding's title, severity and place
likelihood(gists, reviewers, verdicts, records)
"""

from thespider.matching.canonical import Canonical, canonical
from thespider.matching.gists import TEXT_LIMIT, Finding, Gist, Group
from thespider.matching.grouping import match
from thespider.matching.likelihood import Likelihood, Record, likelihood

__all__ = [
    "TEXT_LIMIT",
    "Canonical",
    "Finding",
    "Gist",
    "Group",
    "Likelihood",
    "Record",
    "canonical",
    "likelihood",
    "match",
]
