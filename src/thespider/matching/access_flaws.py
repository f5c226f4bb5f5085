"""Reports which say that somebody may do what they should not. Reviewers give one such flaw many CWEs."""

import re

from thespider.matching.types import ReportSummary

# Improper access control and authorization, and the missing, wrong or bypassed checks that MITRE lists below them.
_ACCESS_CHECKS = frozenset(f"CWE-{number}" for number in (284, 285, 288, 306, 425, 566, 639, 862, 863))
# MITRE's mapping notes say that these are often given for a flaw's impact or its broad class, in place of its cause.
_IMPACTS = frozenset(f"CWE-{number}" for number in (200, 269, 287, 668))
_BLAMES_ACCESS_CHECK = re.compile(
    r"(?i)\b(?:idor|bola|unauthenticated|unauthori[sz]ed|ownership|access control|(?:other|another) user)"
    r"|\b(?:no|without|missing|lacks?|broken) (?:\w+ ){0,2}(?:auth|permission|(?:role|owner|admin) check)"
)


def is_access_flaw(report: ReportSummary) -> bool:
    """Whether its CWE is that of an access check, or is that of an impact which its title blames on one."""
    if report.advisory or not report.cwes:
        return False
    cwe = report.cwes[0]
    return cwe in _ACCESS_CHECKS or (cwe in _IMPACTS and bool(_BLAMES_ACCESS_CHECK.search(report.title[:300])))
