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
from thespider.agent.usage.transcripts import MAX_VALUE_LENGTH, read_codex_session
from thespider.client.config import find_checkout
from thespider.client.errors import Failure
from thespider.client.logins import server_key
from thespider.client.trust import is_trusted
from thespider.schemas.remotes import web_address


def capture(installation: Installation, spool: Spool, content: bytes) -> None:
    """Start watching the transcripts of the session that a hook's payload names, if the user wants it recorded."""
    payload = json.loads(content)
    folder = Path(payload["cwd"])
    project = find_project(installation, folder)
    if not project and installation.sessions != "all":
        return
    if installation.program == "claude":
        session = payload["session_id"]
        main = Path(payload["transcript_path"])
        paths = [main, *sorted(main.with_suffix("").glob("subagents/**/*.jsonl"))]
    else:
        session, paths = _find_codex_transcripts(Path(installation.settings).parent, payload["thread-id"])
    ended = payload.get("hook_event_name") == "SessionEnd"
    spool.watch(session, paths, project, _repository_url(folder), ended)


def spool_new_events(installation: Installation, spool: Spool) -> None:
    """Spool what the transcripts have gained, but not what a session did after it had left its workspace's projects."""

    @functools.cache
    def is_recorded(folder: str, session_project: str | None) -> bool:
        if installation.sessions == "all":
            return True
        project = find_project(installation, Path(folder))
        return bool(project) and _workspace_slug(project) == _workspace_slug(session_project)

    spool.read_new_events(is_recorded)


def _workspace_slug(selector: str | None) -> str:
    return (selector or "").partition("/")[0]


def _find_codex_transcripts(folder: Path, thread: str) -> tuple[str, list[Path]]:
    """Return the thread's session, and the files of the thread and its subagents, whose names sort after it."""
    main = next(folder.glob(f"sessions/*/*/*/rollout-*-{glob.escape(thread)}.jsonl"), None)
    if main is None:  # an ephemeral thread
        return thread, []
    session = read_codex_session(main).session_id or thread
    later = sorted(path for path in folder.glob("sessions/*/*/*/rollout-*.jsonl") if path.name > main.name)
    subagents = [path for path in later if read_codex_session(path).session_id == session]
    return session, [main, *subagents]


def find_project(installation: Installation, folder: Path) -> str | None:
    """Find the folder's project on the hook's server. An untrusted config has no say in where usage goes."""
    with suppress(Failure, OSError):
        checkout = find_checkout(folder)
        if checkout and is_trusted(checkout) and server_key(checkout.config.server) == installation.server:
            return checkout.config.project
    return None


def _repository_url(folder: Path) -> str | None:
    address = web_address(origin_url(Repository.discover(folder)) or "")
    return address[:MAX_VALUE_LENGTH] if address else None
