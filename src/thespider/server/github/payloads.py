"""What GitHub sends us, in its API's replies and in its events."""

from datetime import datetime
from typing import Annotated

import msgspec

Id = Annotated[int, msgspec.Meta(ge=1, le=2**63 - 1)]


class Identified(msgspec.Struct):
    """Anything of which we need only the id."""

    id: Id


class Account(msgspec.Struct, frozen=True):
    id: Id
    login: str
    type: str = "User"


class App(msgspec.Struct, frozen=True):
    """The App and its secrets, as GitHub hands them over at the end of the manifest flow."""

    id: Id
    slug: str
    owner: Account
    client_id: str
    client_secret: str
    webhook_secret: str
    pem: str


class Label(msgspec.Struct):
    name: str


class Issue(msgspec.Struct):
    """An issue or a pull request."""

    number: int
    title: str = ""
    body: str | None = None
    labels: list[Label | str] = []


class Repository(msgspec.Struct):
    id: Id
    full_name: str
    private: bool = False


class Comment(msgspec.Struct):
    id: Id
    body: str
    user: Account
    author_association: str
    created_at: Annotated[datetime, msgspec.Meta(tz=True)]


class CommentEvent(msgspec.Struct):
    action: str
    comment: Comment
    issue: Issue
    repository: Repository
    installation: Identified


class AccountInstallation(msgspec.Struct):
    id: Id
    account: Account


class InstallationEvent(msgspec.Struct):
    action: str
    installation: AccountInstallation
