"""From a hook's payload to the spool."""

import functools
import glob
import json
from contextlib import suppress
from pathlib import Path

from thespider.agent.git.branches import origin_url
from thespider.agent.git.repository import Repository
from thespider.agent.usage.installation import Installation
from thespider.agent.usage.spool import Spool
from thespider.agent.usage.transcripts import codex_session
from thespider.client.config import find_checkout
from thespider.client.errors import Failure
from thespider.client.logins import server_key
from thespider.client.trust import is_trusted
from thespider.schemas.remotes import web_address


def capture(installation: Installation, spool: Spool, content: bytes) -> None:
    payload = json.loads(content)
    folder = Path(payload["cwd"])
    project = project_of(installation, folder)
    if not project and installation.sessions != "all":
        return
    if installation.program == "claude":
        session, main = payload["session_id"], Path(payload["transcript_path"])
        paths = [main, *sorted(main.with_suffix("").glob("subagents/**/*.jsonl"))]
    else:
        session, paths = _codex_transcripts(Path(installation.settings).parent, payload["thread-id"])
    ended = payload.get("hook_event_name") == "SessionEnd"
    spool.watch(session, paths, project, _repository(folder), ended)


def read_on(installation: Installation, spool: Spool) -> None:
    """Spool what the transcripts have gained, but not what a session did after it had left its workspace's projects."""

    @functools.cache
    def is_recorded(folder: str, session_project: str | None) -> bool:
        if installation.sessions == "all":
            return True
        project = project_of(installation, Path(folder))
        return bool(project) and _workspace(project) == _workspace(session_project)

    spool.read_on(is_recorded)


def _workspace(selector: str | None) -> str:
    return (selector or "").partition("/")[0]


def _codex_transcripts(folder: Path, thread: str) -> tuple[str, list[Path]]:
    """The thread's session, and the files of the thread and of its subagents, whose names sort after it."""
    own = next(folder.glob(f"sessions/*/*/*/rollout-*-{glob.escape(thread)}.jsonl"), None)
    if own is None:  # an ephemeral thread
        return thread, []
    session = codex_session(own).session_id or thread
    later = sorted(path for path in folder.glob("sessions/*/*/*/rollout-*.jsonl") if path.name > own.name)
    return session, [own, *(path for path in later if codex_session(path).session_id == session)]


def project_of(installation: Installation, folder: Path) -> str | None:
    """The folder's project on the hook's server. A config that came with a clone has no say in where usage goes."""
    with suppress(Failure, OSError):
        checkout = find_checkout(folder)
        if checkout and is_trusted(checkout) and server_key(checkout.config.server) == installation.server:
            return checkout.config.project
    return None


def _repository(folder: Path) -> str | None:
    address = web_address(origin_url(Repository.discover(folder)) or "")
    return address and address[:200]
