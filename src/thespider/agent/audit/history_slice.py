"""Planning the secret scan of the history: one slice, which has no files."""

import hashlib

import msgspec

from thespider.agent.audit.target import AuditTarget
from thespider.agent.git.history import list_commits
from thespider.agent.git.repository import Repository
from thespider.agent.runners.base import Runner
from thespider.agent.runners.reviewers import Reviewers, is_scanner, runner_key
from thespider.schemas.counts import counted
from thespider.schemas.plans import SlicePlan
from thespider.schemas.secrets import SECRET_SCAN

_BUCKET = "git history"
_PARTIAL = "this clone is partial, so the secret scan does not see the old versions of files that it has not fetched"


class HistorySlice(msgspec.Struct, frozen=True):
    plan: SlicePlan
    gap: str | None  # what this clone keeps from it


def plan_history_slice(target: AuditTarget, reviewers: Reviewers) -> HistorySlice | None:
    """Return the slice, unless the secret scan does not run or the tree is all that there is to see."""
    repository = target.scope.repository
    runner = next(filter(_is_secret_scan, reviewers.runners), None)
    head = target.snapshots.head
    base = target.snapshots.base.manifest.commit if target.snapshots.base else None
    if not (repository and runner and head.manifest.commit and reviewers.profile == "security"):
        return None
    if base:
        commits_in_tree = 0 if head.manifest.dirty else 1
        if len(list_commits(repository, head.manifest.commit, base)) <= commits_in_tree:
            return None
    gap = _describe_gap(repository, head.manifest.commit, base)
    rules = target.scope.rules
    tree = [(path, file.blob, file.test) for path, file in sorted(head.files.items())]
    inputs = [head.manifest.commit, base, gap, tree, rules.exclude, rules.root, rules.subfolder, runner.model.files]
    key = hashlib.sha256(msgspec.json.encode([*inputs, reviewers.redact])).hexdigest()
    general = reviewers.passes[0]
    plan = SlicePlan(
        bucket_code=_BUCKET,
        pass_code=general.code,
        pass_name=general.name,
        model_code=SECRET_SCAN,
        model_name=SECRET_SCAN,
        scanner=True,
        files=[],
        reuse_key=None if base and gap else key,
        runner=runner_key(runner),
    )
    return HistorySlice(plan, gap)


def _is_secret_scan(runner: Runner) -> bool:
    return runner.model.code == SECRET_SCAN and is_scanner(runner.model) and not runner.model.command


def _describe_gap(repository: Repository, head: str, base: str | None) -> str | None:
    if not base and repository.is_shallow():
        commits = counted(len(list_commits(repository, head, None)), "commit")
        return f"this clone is shallow, so the secret scan sees only {commits}; `git fetch --unshallow` gets the rest"
    return _PARTIAL if repository.is_partial() else None
