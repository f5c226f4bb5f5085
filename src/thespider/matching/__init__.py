"""Which reports are one finding, and how likely that finding is to be real. It does no I/O.

batch = [ReportSummary.of(report, reviewer=…, scanner=…, slice_id=…, campaign_id=…) for report in reports]
for group in match(findings, batch): …     # `match` says which findings to load
canonical(summaries)                       # a finding's title, severity and place
likelihood(summaries, reviewers, verdicts, records)
"""

from thespider.matching.canonical import Canonical, canonical
from thespider.matching.grouping import match
from thespider.matching.likelihood import Likelihood, ReviewerStats, likelihood
from thespider.matching.types import TEXT_LIMIT, Finding, Group, ReportSummary

__all__ = [
    "TEXT_LIMIT",
    "Canonical",
    "Finding",
    "Group",
    "Likelihood",
    "ReportSummary",
    "ReviewerStats",
    "canonical",
    "likelihood",
    "match",
]
