"""The requests and replies of our GitHub routes."""

import re
from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from thespider.server.github.urls import REPOSITORY
from thespider.server.ledger.schemas import Id, SessionId
from thespider.server.validation import OMITTED, Body, Int, Title, length


def _repository_name(text: str) -> str:
    if not re.fullmatch(REPOSITORY, text) or text.partition("/")[2] in (".", ".."):
        raise ValueError("must be like acme/payments")
    return text.lower()


class AppOwner(Body):
    owner: Title | None  # an organisation, or else the admin's own account


class NewMapping(Body):
    repo_full_name: Annotated[str, Field(max_length=140, examples=["acme/payments"]), AfterValidator(_repository_name)]
    project_id: Id


class WorkOnIssue(Body):
    remotes: Annotated[list[Annotated[str, length(1, 500)]], Field(min_length=1, max_length=10)]
    issue_number: Annotated[Int, Field(ge=1, le=10_000_000)]
    args: Annotated[str, length(0, 200)]
    session_id: SessionId = OMITTED


class AppEnabled(TypedDict):
    enabled: bool


class AppSummary(TypedDict):
    appId: int
    slug: str
    ownerLogin: str
    createdAt: str


class Installation(TypedDict):
    installationId: int
    accountLogin: str
    accountType: Literal["User", "Organization"]
    suspended: bool


class AppStatus(TypedDict):
    app: AppSummary | None
    installations: list[Installation]


class ManifestForm(TypedDict):
    action: str
    manifest: str


class ConnectedAccount(TypedDict):
    linked: bool
    login: NotRequired[str]


class Mapping(TypedDict):
    id: str
    repoFullName: str
    projectId: str
    projectName: str
    source: Literal["installation", "manual"]
    createdAt: str


class ListedRepository(TypedDict):
    repoId: int
    fullName: str
    private: bool


class InstalledRepository(ListedRepository):
    mapped: bool


class InstalledRepositories(TypedDict):
    repos: list[InstalledRepository]


class UnmappedRepositories(TypedDict):
    repos: list[ListedRepository]
