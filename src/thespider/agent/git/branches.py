"""What a clone knows of its branches, its origin and a pull request's base."""

import os
import re
from dataclasses import dataclass

from thespider.agent.git.repository import Repository
from thespider.client.errors import UsageFailure

RECENT_BRANCHES = 50
RECENT_TIPS = 50

_DEEPEN = "this clone is shallow; fetch its history with `git fetch --unshallow` (actions/checkout: `fetch-depth: 0`)"


@dataclass(frozen=True)
class BaseRef:
    """What `--base` names."""

    branch: str | None
    tip: str
    merge_base: str


def _tips(repository: Repository) -> list[tuple[str, str]]:
    """Each local and remote-tracking branch, with its commit."""
    listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes") or ""
    return [tip for tip in re.findall(r"^refs/(?:heads|remotes/[^/]+)/(\S+) (\w+)$", listing, re.M) if tip[0] != "HEAD"]


def recent_tips(repository: Repository | None) -> list[str]:
    """What is checked out, and the commits of the newest branches."""
    if repository is None:
        return []
    newest = "--sort=-committerdate", f"--count={RECENT_BRANCHES}", "--format=%(objectname)"
    return ["HEAD", *sorted(set((repository.ask("for-each-ref", *newest, "refs/heads", "refs/remotes") or "").split()))]


def _checked_out(repository: Repository) -> str | None:
    reference = repository.ask("symbolic-ref", "--quiet", "HEAD")
    return reference.removeprefix("refs/heads/") if reference else None


def default_branch(repository: Repository | None) -> str:
    if repository is None:
        return "main"
    if reference := repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return reference.removeprefix("refs/remotes/origin/")
    names = {name for name, _ in _tips(repository)}
    return next((name for name in ("main", "master", "trunk") if name in names), _checked_out(repository) or "main")


def current_branch(repository: Repository, commit: str | None, default: str) -> str:
    """A detached HEAD counts as the default branch only if it is that branch's tip, or CI says so."""
    if branch := _checked_out(repository):
        return branch
    if source := os.environ.get("GITHUB_HEAD_REF") or os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"):
        return source if source != default else f"fork/{source}"
    names = [name for name, tip in _tips(repository) if tip == commit]
    if default in names:
        return default
    named_by_ci = os.environ.get("GITHUB_REF_NAME") or os.environ.get("CI_COMMIT_REF_NAME")
    return named_by_ci or min(names, default=f"detached/{(commit or '')[:12]}")


def all_branches(repository: Repository, *, shared_server: bool) -> list[str] | None:
    """None if this clone cannot tell. A team's branches are known only to a fresh, whole clone."""
    if shared_server:
        fetches_all = "refs/heads/*" in (repository.ask("config", "--get-all", "remote.origin.fetch") or "")
        if not (os.environ.get("CI") and fetches_all) or repository.is_shallow():
            return None
    return sorted({name for name, _ in _tips(repository)})


def rewound_commits(repository: Repository, branch: str) -> list[str]:
    """The branch's recent tips that a reset has left on no branch, so that its present commit is the newest."""
    tips = repository.ask("rev-list", "--walk-reflogs", f"--max-count={RECENT_TIPS}", f"refs/heads/{branch}", "--")
    if not tips or "\n" not in tips:
        return []
    left = repository.ask("rev-list", f"--max-count={RECENT_TIPS}", *tips.split(), "--not", "--branches", "--remotes")
    return (left or "").split()


def origin_url(repository: Repository | None) -> str | None:
    """Without the password or token that CI systems put in it."""
    url = repository.ask("config", "--get", "remote.origin.url") if repository else None
    return re.sub(r"^(https?://)[^/]*@", r"\1", url) if url else None


def fork_point(repository: Repository, commit: str, branch: str) -> str | None:
    """The newest commit that this one shares with that branch, here or at the origin."""
    tips = [tip for name, tip in _tips(repository) if name == branch]
    return repository.ask("merge-base", commit, *tips) if tips else None


def is_fetchable(repository: Repository, commit: str) -> bool:
    """Whether a remote has the commit. With no remote, a worker can only be fetching from this very clone."""
    if os.environ.get("CI") or not repository.ask("config", "--get-regexp", r"^remote\..*\.url$"):
        return True
    return bool(repository.ask("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"))


def resolve_base(repository: Repository | None, reference: str) -> BaseRef:
    if repository is None or not (head := repository.commit("HEAD")):
        raise UsageFailure("--base needs a git repository with a commit")
    shallow = repository.is_shallow()
    # Branches first: git itself prefers a tag, which anyone who can push could name `origin/main`.
    full_names = f"refs/remotes/{reference}", f"refs/heads/{reference}"
    exact = (repository.ask("show-ref", "--verify", "--hash", name) for name in full_names)
    tip = next(filter(None, exact), None) or repository.commit(reference) or repository.commit(f"origin/{reference}")
    if not tip:
        raise UsageFailure(f"--base {reference} names no commit" + (f": {_DEEPEN}" if shallow else ""))
    merge_base = repository.ask("merge-base", head, tip)
    if shallow and merge_base in (None, head):
        raise UsageFailure(f"cannot tell what changed since {reference}: {_DEEPEN}")
    if not merge_base:
        raise UsageFailure(f"HEAD and {reference} have no commit in common")
    at_tip = [name for name, commit in _tips(repository) if commit == tip]
    named = [name for name in at_tip if reference == name or reference.endswith(f"/{name}")]
    return BaseRef(min(named or at_tip, default=None), tip, merge_base)
