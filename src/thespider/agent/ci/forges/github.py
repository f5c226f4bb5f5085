"""What GitHub Actions says about the pull request that it runs for."""

import json
import os
from base64 import b64encode
from pathlib import Path

from thespider.agent.ci.forges.base import PullRequest


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def git_login_config() -> list[tuple[str, str]]:
    """Return the git config for fetching from the origin."""
    token = os.environ.get("GITHUB_TOKEN")
    server = os.environ.get("GITHUB_SERVER_URL")
    if not (token and server):
        return []
    header = f"http.{server}/.extraheader"
    login = b64encode(f"x-access-token:{token}".encode()).decode()
    return [(header, ""), (header, f"Authorization: Basic {login}")]  # the first drops the checkout's own


def read_pull_request() -> PullRequest | None:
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
        head_keys=("head", "sha"),
        author_key="user",
    )
