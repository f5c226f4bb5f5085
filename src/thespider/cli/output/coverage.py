"""The default branch's coverage, for the commands that count findings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from thespider.client.api import Api
from thespider.client.errors import Failure
from thespider.schemas.enums import Profile

if TYPE_CHECKING:
    from thespider.schemas.coverage import BranchCoverage

_KEYS = (
    *("state", "message", "branch", "profile", "reviewed", "not_reviewed", "secrets_only", "skipped", "gaps"),
    *("campaign_id", "commit", "audited_at", "running_campaign_id"),
)


def coverage_record(coverage: "BranchCoverage | None") -> dict[str, Any] | None:
    """As a `--json` document has it. None if the server is too old to say."""
    fields: Mapping[str, object] = coverage or {}
    return {key: fields[key] for key in _KEYS} if "state" in fields else None


def fetch_coverage(api: Api, project_id: int, profile: Profile | None) -> dict[str, Any] | None:
    try:
        return coverage_record(api.projects.coverage(project_id, profile))
    except Failure as failure:
        if failure.http_status != 404:
            raise
        return None
