"""The traced flow that a finding shows: how request data gets to the flaw."""

from collections.abc import Mapping, Sequence
from typing import Any

from thespider.schemas.findings import CitedFile


def newest_flow(reports: Sequence[Mapping[str, Any]]) -> list[CitedFile]:
    """Return the steps of the newest report that has any, source first."""
    for report in reversed(reports):
        if steps := [file for file in report.get("files") or [] if file.get("step")]:
            return steps
    return []
