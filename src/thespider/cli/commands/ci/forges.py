"""What GitHub Actions and GitLab CI say about the pull request that they run for."""

import json
import os
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from thespider.client.errors import UsageFailure


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    head: str  # the commit that was pushed; the checkout may be its merge with the base
    base: str  # a full reference or a commit
    api_url: str
    token_variable: str
    path: str | None = None  # in the API; None where there is nothing to comment on
    comments_path: str = ""
    comment_path: str = ""  # before a comment's id
    edit_method: str = ""


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def git_login() -> list[tuple[str, str]]:
    """Git config for fetching from the origin. GitLab's is in the origin's URL."""
    token, server = os.environ.get("GITHUB_TOKEN"), os.environ.get("GITHUB_SERVER_URL")
    if not (on_github() and token and server):
        return []
    header, login = f"http.{server}/.extraheader", b64encode(f"x-access-token:{token}".encode()).decode()
    return [(header, ""), (header, f"Authorization: Basic {login}")]  # the first drops the checkout's own


def pull_request() -> PullRequest | None:
    try:
        if on_github():
            return _on_github()
        return _on_gitlab() if os.environ.get("GITLAB_CI") and os.environ.get("CI_MERGE_REQUEST_IID") else None
    except (KeyError, TypeError, ValueError) as error:
        raise UsageFailure(f"the CI system's description of this job cannot be read: {error!r}") from error


def _on_github() -> PullRequest | None:
    env = os.environ
    event, api_url = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes()), env["GITHUB_API_URL"]
    if group := event.get("merge_group"):
        return PullRequest(
            head=group["head_sha"],
            base=group["base_sha"],
            api_url=api_url,
            token_variable="GITHUB_TOKEN",
        )
    if not (request := event.get("pull_request")):
        return None
    repository, number = f"/repos/{env['GITHUB_REPOSITORY']}", int(request["number"])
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


def _on_gitlab() -> PullRequest:
    env = os.environ
    project, target = env["CI_MERGE_REQUEST_PROJECT_ID"], env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]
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
