"""What GitHub Actions and GitLab CI say about the pull request that they run for."""

import json
import os
from base64 import b64encode
from pathlib import Path

import msgspec

from thespider.client.errors import UsageFailure


class PullRequest(msgspec.Struct, frozen=True, kw_only=True):
    head: str  # the commit that was pushed; the checkout may be its merge with the base
    base: str  # a full reference or a commit
    api_url: str
    token_variable: str
    path: str | None = None  # in the API; None where there is nothing to comment on
    comments_path: str = ""
    comment_path: str = ""  # before a comment's id
    edit_method: str = ""


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def git_login_config() -> list[tuple[str, str]]:
    """Return the git config for fetching from the origin. GitLab's login is in the origin's URL."""
    token = os.environ.get("GITHUB_TOKEN")
    server = os.environ.get("GITHUB_SERVER_URL")
    if not (is_on_github() and token and server):
        return []
    header = f"http.{server}/.extraheader"
    login = b64encode(f"x-access-token:{token}".encode()).decode()
    return [(header, ""), (header, f"Authorization: Basic {login}")]  # the first drops the checkout's own


def find_pull_request() -> PullRequest | None:
    try:
        if is_on_github():
            return _read_github_event()
        if os.environ.get("GITLAB_CI") and os.environ.get("CI_MERGE_REQUEST_IID"):
            return _read_gitlab_variables()
        return None
    except (KeyError, TypeError, ValueError) as error:
        raise UsageFailure(f"the CI system's description of this job cannot be read: {error!r}") from error


def _read_github_event() -> PullRequest | None:
    env = os.environ
    event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
    api_url = env["GITHUB_API_URL"]
    if group := event.get("merge_group"):
        return PullRequest(
            head=group["head_sha"],
            base=group["base_sha"],
            api_url=api_url,
            token_variable="GITHUB_TOKEN",
        )
    request = event.get("pull_request")
    if not request:
        return None
    repository = f"/repos/{env['GITHUB_REPOSITORY']}"
    number = int(request["number"])
    return PullRequest(
        head=request["head"]["sha"],
        base=f"refs/remotes/origin/{request['base']['ref']}",
        api_url=api_url,
        token_variable="GITHUB_TOKEN",
        path=f"{repository}/pulls/{number}",
        comments_path=f"{repository}/issues/{number}/comments",
        comment_path=f"{repository}/issues/comments",
        edit_method="PATCH",
    )


def _read_gitlab_variables() -> PullRequest:
    env = os.environ
    project = env["CI_MERGE_REQUEST_PROJECT_ID"]
    target = env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]
    path = f"/projects/{int(project)}/merge_requests/{int(env['CI_MERGE_REQUEST_IID'])}"
    in_fork = env["CI_PROJECT_ID"] != project  # then the origin's branch of that name is not the target
    return PullRequest(
        head=env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env["CI_COMMIT_SHA"],
        base=env["CI_MERGE_REQUEST_DIFF_BASE_SHA"] if in_fork else f"refs/remotes/origin/{target}",
        api_url=env["CI_API_V4_URL"],
        token_variable="THESPIDER_GITLAB_TOKEN",
        path=path,
        comments_path=f"{path}/notes",
        comment_path=f"{path}/notes",
        edit_method="PUT",
    )
