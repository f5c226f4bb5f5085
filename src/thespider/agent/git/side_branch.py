"""The side branch that is checked out, whose findings a command also shows."""

from pathlib import Path

from thespider.client.worktrees import checked_out_branch


def side_branch(root: Path, default: str) -> str | None:
    """Return the checkout's branch, as a run here would name it, or None if it is the default branch."""
    branch = checked_out_branch(root)
    if branch is None:  # asking git, and these imports, would slow every list
        from thespider.agent.git.branches import current_branch
        from thespider.agent.git.repository import Repository

        repository = Repository.discover(root)
        branch = current_branch(repository, repository.commit("HEAD"), default) if repository else default
    return None if branch == default else branch
