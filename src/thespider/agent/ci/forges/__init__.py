"""The forges whose CI jobs we know. To add one, write a module that is a `Forge`, and list it here."""

from typing import Protocol

from thespider.agent.ci.forges import github, gitlab
from thespider.agent.ci.forges.base import PullRequest
from thespider.client.errors import UsageFailure


class Forge(Protocol):
    def is_running(self) -> bool:
        """Whether this process is one of the forge's CI jobs."""

    def read_pull_request(self) -> PullRequest | None:
        """Return the pull request that the job runs for, if it runs for one."""

    def git_login_config(self) -> list[tuple[str, str]]:
        """Return the git config for fetching from the origin."""


FORGES: list[Forge] = [github, gitlab]


def _find_forge() -> Forge | None:
    return next((forge for forge in FORGES if forge.is_running()), None)


def git_login_config() -> list[tuple[str, str]]:
    forge = _find_forge()
    return forge.git_login_config() if forge else []


def find_pull_request() -> PullRequest | None:
    forge = _find_forge()
    try:
        return forge.read_pull_request() if forge else None
    except (KeyError, TypeError, ValueError, OSError) as error:
        raise UsageFailure(f"the CI system's description of this job cannot be read: {error!r}") from error
