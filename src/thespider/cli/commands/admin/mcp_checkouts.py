"""Opening folders for the MCP tools, by the same steps as the commands take."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from thespider.cli.context import CommandContext
from thespider.client.api import Api
from thespider.client.config import Checkout
from thespider.schemas.campaigns import Project

if TYPE_CHECKING:
    from thespider.agent.review.records import ReviewRecord
    from thespider.agent.review.service import HostReview


class CommandCheckouts:
    def __init__(self) -> None:
        self._parsed = click.get_current_context()

    def start_review(self, **arguments: Any) -> "HostReview":
        from thespider.cli.commands.audit.review_setup import start_review

        with self._context() as context:
            return start_review(context, **arguments)

    def open_review(self, record: "ReviewRecord") -> "HostReview":
        from thespider.cli.commands.audit.review_setup import open_review

        with self._context() as context:
            return open_review(context, record)

    def open_project(self, folder: Path) -> tuple[Api, Project, Checkout]:
        from thespider.cli.commands.paid_checks import open_project_as_user

        with self._context() as context:
            open_project_as_user(context, trust=False, folder=folder)
            return context.api, context.project, context.checkout

    @contextmanager
    def _context(self) -> Iterator[CommandContext]:
        """Give a call a context of its own. It runs on a thread, which does not know the command line."""
        with self._parsed.scope(cleanup=False):
            yield CommandContext("mcp", as_json=False)
