"""What a clone knows of its branches, its origin and a pull request's base."""

import os
import re

import msgspec

from thespider.agent.git.repository import Repository
from thespider.client.errors import UsageFailure

RECENT_BRANCHES = 50
RECENT_TIPS = 50

_SHALLOW_ADVICE = (
    "this clone is shallow; fetch its history with `git fetch --unshallow` (actions/checkout: `fetch-depth: 0`)"
)
_BRANCH_AND_TIP = re.compile(r"^refs/(?:heads|remotes/[^/]+)/(\S+) (\w+)$", re.M)


class BaseRef(msgspec.Struct, frozen=True):
    """What `--base` names."""

    branch: str | None
    tip: str
    merge_base: str


def _list_branches(repository: Repository) -> list[tuple[str, str]]:
    """Return each local and remote-tracking branch, with its commit."""
    listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes") or ""
    return [(name, tip) for name, tip in _BRANCH_AND_TIP.findall(listing) if name != "HEAD"]


def recent_tips(repository: Repository | None) -> list[str]:
    """Return HEAD, and the commits of the newest branches."""
    if repository is None:
        return []
    options = ["--sort=-committerdate", f"--count={RECENT_BRANCHES}", "--format=%(objectname)"]
    tips = repository.ask("for-each-ref", *options, "refs/heads", "refs/remotes") or ""
    return ["HEAD", *sorted(set(tips.split()))]


def _checked_out_branch(repository: Repository) -> str | None:
    reference = repository.ask("symbolic-ref", "--quiet", "HEAD")
    return reference.removeprefix("refs/heads/") if reference else None


def default_branch(repository: Repository | None) -> str:
    if repository is None:
        return "main"
    if reference := repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return reference.removeprefix("refs/remotes/origin/")
    names = {name for name, _ in _list_branches(repository)}
    for name in ("main", "master", "trunk"):
        if name in names:
            return name
    return _checked_out_branch(repository) or "main"


def current_branch(repository: Repository, commit: str | None, default: str) -> str:
    """Name the branch under review. A detached HEAD is the default branch only if it is its tip, or CI says so."""
    if branch := _checked_out_branch(repository):
        return branch
    source_branch = os.environ.get("GITHUB_HEAD_REF") or os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
    if source_branch:
        return f"fork/{source_branch}" if source_branch == default else source_branch
    names = [name for name, tip in _list_branches(repository) if tip == commit]
    if default in names:
        return default
    named_by_ci = os.environ.get("GITHUB_REF_NAME") or os.environ.get("CI_COMMIT_REF_NAME")
    if named_by_ci:
        return named_by_ci
    return min(names, default=f"detached/{(commit or '')[:12]}")


def all_branches(repository: Repository, *, shared_server: bool) -> list[str] | None:
    """Return every branch, or None if this clone cannot tell: only a fresh, whole clone knows a team's branches."""
    if shared_server:
        refspecs = repository.ask("config", "--get-all", "remote.origin.fetch") or ""
        is_fresh = bool(os.environ.get("CI"))
        if not is_fresh or "refs/heads/*" not in refspecs or repository.is_shallow():
            return None
    return sorted({name for name, _ in _list_branches(repository)})


def rewound_commits(repository: Repository, branch: str) -> list[str]:
    """Return the branch's recent tips that a reset has left on no branch, so that its present commit is the newest."""
    limit = f"--max-count={RECENT_TIPS}"
    reflog = repository.ask("rev-list", "--walk-reflogs", limit, f"refs/heads/{branch}", "--") or ""
    tips = reflog.split()
    if len(tips) < 2:
        return []
    unreachable = repository.ask("rev-list", limit, *tips, "--not", "--branches", "--remotes") or ""
    return unreachable.split()


def origin_url(repository: Repository | None) -> str | None:
    """Return the origin's address, without the password or token that CI systems put in it."""
    url = repository.ask("config", "--get", "remote.origin.url") if repository else None
    return re.sub(r"^(https?://)[^/]*@", r"\1", url) if url else None


def fork_point(repository: Repository, commit: str, branch: str) -> str | None:
    """Return the newest commit that this one shares with that branch, here or at the origin."""
    tips = [tip for name, tip in _list_branches(repository) if name == branch]
    return repository.ask("merge-base", commit, *tips) if tips else None


def is_fetchable(repository: Repository, commit: str) -> bool:
    """Whether a remote has the commit. With no remote, a worker can only be fetching from this very clone."""
    if os.environ.get("CI") or not repository.ask("config", "--get-regexp", r"^remote\..*\.url$"):
        return True
    return bool(repository.ask("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"))


def resolve_base(repository: Repository | None, reference: str) -> BaseRef:
    """Find the branch, the commit and the merge base that `--base` means."""
    head = repository.commit("HEAD") if repository else None
    if not (repository and head):
        raise UsageFailure("--base needs a git repository with a commit")
    is_shallow = repository.is_shallow()
    tip = _resolve_reference(repository, reference)
    if not tip:
        advice = f": {_SHALLOW_ADVICE}" if is_shallow else ""
        raise UsageFailure(f"--base {reference} names no commit{advice}")
    merge_base = repository.ask("merge-base", head, tip)
    if is_shallow and merge_base in (None, head):
        raise UsageFailure(f"cannot tell what changed since {reference}: {_SHALLOW_ADVICE}")
    if not merge_base:
        raise UsageFailure(f"HEAD and {reference} have no commit in common")
    at_tip = [name for name, commit in _list_branches(repository) if commit == tip]
    named = [name for name in at_tip if reference == name or reference.endswith(f"/{name}")]
    return BaseRef(min(named or at_tip, default=None), tip, merge_base)


def _resolve_reference(repository: Repository, reference: str) -> str | None:
    # Branches first: git itself prefers a tag, which anyone who can push could name `origin/main`.
    for full_name in (f"refs/remotes/{reference}", f"refs/heads/{reference}"):
        if tip := repository.ask("show-ref", "--verify", "--hash", full_name):
            return tip
    return repository.commit(reference) or repository.commit(f"origin/{reference}")
