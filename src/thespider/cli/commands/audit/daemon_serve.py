"""Starting the daemon, with its log on stderr."""

import logging
import time
from pathlib import Path

from msgspec.structs import replace

from thespider.agent.daemon.config import settings_for_checkout
from thespider.agent.daemon.daemon import Daemon, check_reviewers
from thespider.agent.daemon.setup import SettingsFile
from thespider.cli.context import CommandContext
from thespider.cli.prompts import require_trust
from thespider.client.config import find_checkout
from thespider.client.connect import default_server
from thespider.client.errors import UsageFailure
from thespider.formats.secrets.masking import mask
from thespider.schemas.text import printable


class _LineFormatter(logging.Formatter):
    """Writes one line a record, whatever a server, git or a model has put in it."""

    def format(self, record: logging.LogRecord) -> str:
        instant = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        return f"{instant} {record.levelname.lower()}: {printable(mask(record.getMessage()))}"


def serve(context: CommandContext, file: SettingsFile, *, jobs: int | None, drain_seconds: float, trust: bool) -> None:
    """Serve what the file names, or with no file the checkout that we are in."""
    settings = file.settings
    checkout = find_checkout(Path.cwd()) if file.is_default and not file.path.exists() else None
    if checkout:
        require_trust(checkout, trusted_by_flag=trust)
        settings = settings_for_checkout(checkout)
    if not settings.repos:
        message = f"{file.path} names no repository; add one with `thespider daemon add-repo URL`"
        raise UsageFailure(message, "missing_project_config")

    handler = logging.StreamHandler()
    handler.setFormatter(_LineFormatter())
    log = logging.getLogger("thespider")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    check_reviewers(settings)
    api = context.connect(settings.server or default_server(context.logins))
    Daemon(api, replace(settings, jobs=jobs or settings.jobs)).serve(drain_seconds)
