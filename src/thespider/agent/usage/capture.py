"""From a hook's payload to the spool."""

import glob
import json
from contextlib import suppress
from pathlib import Path

from thespider.agent.branches import origin_url
from thespider.agent.git import Repository
from thespider.agent.usage.installation import Installation
from thespider.agent.usage.spool import Spool
from thespider.agent.usage.transcripts import codex_session
from thespider.client.config import find_checkout
from thespider.client.errors import Failure
from thespider.client.logins import server_key
from thespider.client.trust import is_trusted
from thespider.wire.remotes import web_address


def capture(installation: Installation, spool: Spool, content: bytes) -> None:
    payload = json.loads(content)
    if installation.program == "claude":
        session, main = payload["session_id"], Path(payload["transcript_path"])
        paths = [main, *sorted(main.with_suffix("").glob("subagents/**/*.jsonl"))]
    else:
        session, paths = _codex_transcripts(Path(installation.settings).parent, payload["thread-id"])
    folder = Path(payload["cwd"])
    ended = payload.get("hook_event_name") == "SessionEnd"
    spool.watch(session, paths, _project(installation, folder), _repository(folder), ended)


def _codex_transcripts(folder: Path, thread: str) -> tuple[str, list[Path]]:
    """The thread's session, and the files of the thread and of its subagents, whose names sort after it."""
    own = next(folder.glob(f"sessions/*/*/*/rollout-*-{glob.escape(thread)}.jsonl"), None)
    if own is None:  # an ephemeral thread
        return thread, []
    session = codex_session(own).session_id or thread
    later = sorted(path for path in folder.glob("sessions/*/*/*/rollout-*.jsonl") if path.name > own.name)
    return session, [own, *(path for path in later if codex_session(path).session_id == session)]


def _project(installation: Installation, folder: Path) -> str | None:
    """A config that came with a clone has no say in where usage goes."""
    with suppress(Failure, OSError):
        checkout = find_checkout(folder)
        if checkout and is_trusted(checkout) and server_key(checkout.config.server) == installation.server:
            return checkout.config.project
    return None


def _repository(folder: Path) -> str | None:
    address = web_address(origin_url(Repository.around(folder)) or "")
    return address and address[:200]
