"""Which branch's findings a command shows."""

from thespider.cli.invocation import Invocation
from thespider.client.worktrees import checked_out_branch


def side_branch(invocation: Invocation) -> str | None:
    """The checkout's branch, as a run here would name it. None for the project's default branch."""
    root, default = invocation.checkout.root, invocation.project["default_branch"]
    branch = checked_out_branch(root)
    if branch is None:  # asking git, and these imports, would slow every list
        from thespider.agent.branches import current_branch
        from thespider.agent.git import Repository

        repository = Repository.around(root)
        branch = current_branch(repository, repository.commit("HEAD"), default) if repository else default
    return None if branch == default else branch
