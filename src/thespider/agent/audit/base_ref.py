"""Finding a pull request's base, and fetching what a shallow or partial clone lacks for the review."""

from collections.abc import Callable
from pathlib import Path

from thespider.agent.git.branches import BaseRef, resolve_base
from thespider.agent.git.repository import Repository
from thespider.agent.git.unshallow import deepen, fetch_missing_objects, fetch_objects
from thespider.client.config import find_checkout
from thespider.client.errors import UsageFailure
from thespider.client.trust import is_trusted


def find_base(path: Path, reference: str, *, trust: bool, dry_run: bool, on_message: Callable[[str], None]) -> BaseRef:
    """Resolve `--base` in the clone around `path`. A dry run fetches nothing."""
    repository = Repository.discover(path)
    try:
        base = resolve_base(repository, reference)
    except UsageFailure as failure:
        if dry_run or not (repository and repository.is_shallow()):
            raise
        if not _may_fetch(path, trust):
            raise UsageFailure(f"{failure.message}, or pass --trust to have it fetched") from failure
        on_message("This clone is shallow; fetching its history")
        if error := deepen(repository):
            raise UsageFailure(f"{failure.message}. It could not be fetched here: {error}") from failure
        base = resolve_base(repository, reference)

    commits = ("HEAD", base.merge_base, base.tip)
    if not (repository and repository.missing_objects(*commits)):
        return base
    if not dry_run and _may_fetch(path, trust):
        on_message("This clone is partial; fetching the files that it lacks")
        if error := fetch_missing_objects(repository, commits, fetch_objects):
            raise UsageFailure(f"this clone is partial, and the files that it lacks could not be fetched: {error}")
    elif repository.missing_objects("HEAD", base.merge_base):
        raise UsageFailure(
            "this clone is partial, and lacks files that the review needs; "
            "clone it without --filter, or have them fetched by a run with --trust and no --dry-run"
        )
    return base


def _may_fetch(path: Path, trust: bool) -> bool:
    """Whether the checkout is trusted, since the origin's address comes from it."""
    if trust:
        return True
    checkout = find_checkout(path)
    return checkout is not None and is_trusted(checkout)
