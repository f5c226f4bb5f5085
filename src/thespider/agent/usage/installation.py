"""What `hook install` leaves in the user's home: where usage goes, and the script that the coding agent calls."""

import os
import shlex
import sys
from pathlib import Path
from typing import Literal

import msgspec

from thespider.agent.usage.transcripts import Program
from thespider.client.api import Api
from thespider.client.home import home, private_folder, write_private

# Which sessions are sent: those in the workspace's projects, in any project of the server, or anywhere.
Sessions = Literal["workspace", "projects", "all"]

PROGRAM_NAMES: dict[Program, str] = {"claude": "Claude Code", "codex": "Codex"}
SCRIPT_NAME = "thespider-capture"

# It returns at once and says nothing. The rest runs apart from the agent, and outlives it. The pause lets the agent
# finish writing its transcript, and -P keeps the folder that it works in off the import path.
_SCRIPT = """#!/bin/sh
exec >/dev/null 2>&1
payload=$(cat)
trap '' HUP INT TERM
cd /
export THESPIDER_HOME={home}
set -- /bin/sh -c 'sleep 1; exec "$@"' sh {python} -P -m thespider hook capture "$1"
command -v setsid && set -- setsid "$@"
printf %s "$payload" | "$@" &
"""


class Installation(msgspec.Struct, kw_only=True):
    program: Program
    server: str  # a URL, or "local"
    key: str  # names this machine's agent to the server
    token: str | None  # None once it is uninstalled
    settings: str  # the file that calls the script
    workspace_id: str
    project_id: str | None
    place: str  # the slugs of those two
    sessions: Sessions = "workspace"

    def __post_init__(self) -> None:
        if self.project_id:  # it is only for sessions outside every project
            self.sessions = "all"

    def save(self) -> None:
        write_private(private_folder("hook") / f"{self.program}.json", msgspec.json.encode(self))

    def renew_token(self, user_api: Api) -> None:
        kind = "claude_code" if self.program == "claude" else self.program
        name = f"{PROGRAM_NAMES[self.program]} on {os.uname().nodename}"[:100]
        self.token = user_api.agents.register_hook(self.key, kind=kind, name=name)["secret"]


def load_installation(program: Program) -> Installation | None:
    try:
        return msgspec.json.decode((home() / "hook" / f"{program}.json").read_bytes(), type=Installation)
    except FileNotFoundError:
        return None


def program_folder(program: Program) -> Path:
    configured = os.environ.get("CLAUDE_CONFIG_DIR" if program == "claude" else "CODEX_HOME")
    return Path(configured).absolute() if configured else Path.home() / f".{program}"


def script_path() -> Path:
    return home() / "hook" / SCRIPT_NAME


def write_script() -> None:
    private_folder("hook")
    script = _SCRIPT.format(home=shlex.quote(str(home())), python=shlex.quote(sys.executable))
    write_private(script_path(), os.fsencode(script))
    script_path().chmod(0o700)
