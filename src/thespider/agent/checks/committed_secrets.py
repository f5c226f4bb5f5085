"""Whether a finding is of a credential that was committed, which no change to the code can fix."""

import math
from contextlib import nullcontext

from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.git.history import list_commits
from thespider.agent.git.repository import Repository
from thespider.agent.runners.base import History
from thespider.agent.runners.scanners.base import ScanFailure
from thespider.agent.runners.scanners.secret_scan.commits import CommitSearch
from thespider.agent.runners.scanners.secret_scan.search import Search
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.client.errors import Failure
from thespider.schemas.findings import FindingDetail, ReportRecord
from thespider.schemas.secrets import SECRET_SCAN

_RECENT_SIGHTINGS = 5  # each costs a request


def explain_if_committed(calls: ModelCallBudget, detail: FindingDetail, repository: Repository | None) -> str | None:
    """Say in which commit an unrotated credential is, and what to do. None for any other finding."""
    finding = detail["finding"]
    reports = [report for report in detail["reports"] if report["model_code"] == SECRET_SCAN and report["files"]]
    if not reports or finding["status"] == "fixed":
        return None
    commit = reports[-1]["files"][0].get("commit") or _find_audited_commit(calls, detail)
    if repository and not commit:
        commit = _search_file_history(calls, repository, reports[-1])
    if not commit:
        return None
    triage = f"thespider findings triage {finding['id']} --status fixed"
    return f"Commit {commit[:12]} holds the credential. Rotate it, take it out of the code, and then run `{triage}`."


def _find_audited_commit(calls: ModelCallBudget, detail: FindingDetail) -> str | None:
    """Return a commit in which an audit saw the finding, with no uncommitted edits."""
    sightings = [sighting for sighting in detail["sightings"] if sighting["commit"] and sighting["how"] != "carried"]
    for sighting in sightings[-_RECENT_SIGHTINGS:]:
        if not calls.api.campaigns.get(calls.project["id"], sighting["campaign_id"])["dirty"]:
            return sighting["commit"]
    return None


def _search_file_history(calls: ModelCallBudget, repository: Repository, report: ReportRecord) -> str | None:
    citation = report["files"][0]
    history = History(open_repository=lambda: nullcontext(repository), rules=SkipRules(subfolder=citation["path"]))
    commits = list_commits(repository, repository.commit("HEAD"), None)
    try:
        results = CommitSearch(repository, history, Search(calls.stop, math.inf)).search(commits)
    except ScanFailure as failure:
        calls.check_time()
        raise Failure(f"the history cannot be searched: {failure}") from failure
    for result in results:
        for addition in result.additions:
            if addition.credential == report["tool_fingerprint"] or addition.blob == citation["blob"]:
                return addition.commit
    return None
