"""A project's repository, as pages link to it."""

from typing import Annotated

from annotated_types import Len
from pydantic import AfterValidator

from thespider.wire.remotes import web_address


def _require_web_address(remote: str) -> str:
    if address := web_address(remote.strip()):
        return address
    raise ValueError("must be like https://github.com/acme/payments or git@github.com:acme/payments.git")


RepositoryUrl = Annotated[str, Len(1, 500), AfterValidator(_require_web_address)]
