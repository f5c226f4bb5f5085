"""Real servers on real databases, and people to call them as."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
import uuid
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from psycopg.rows import dict_row

from tests.support.replies import checked_client
from thespider.agent.runners.scanners.sast.install import engine_path
from thespider.client.home import cache_folder
from thespider.server.auth.tokens import generate_secret
from thespider.server.caller import digest
from thespider.server.http.request import SESSION_COOKIE

PROGRAM = Path(sys.executable).with_name("thespider")
CACHE = cache_folder()  # the developer's own, so that an empty HOME need not install the engine again
ENGINES = engine_path().parents[1]


def clean_environment(**variables):
    """Ours, without anything that points at the developer's own servers, logins or keys."""
    foreign = re.compile(r"THESPIDER_|SPANTAIL_|GIT_|GITHUB_|CI_|XDG_|.*_API_KEY$|.*_TOKEN$|NO_COLOR$|FORCE_COLOR$")
    kept = {name: value for name, value in os.environ.items() if not foreign.match(name)}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    kept["PATH"] = f"{PROGRAM.parent}{os.pathsep}{kept['PATH']}"
    kept |= {"THESPIDER_CACHE": str(CACHE), "THESPIDER_ENGINES": str(ENGINES)}
    return kept | {name: str(value) for name, value in variables.items()}


class Server:
    """`thespider server start` on a database of its own. `sql` runs as the owner, past row-level security."""

    def __init__(self, database_url, folder, *arguments, **variables):
        self.database_url, self.folder, self.arguments, self.variables = database_url, folder, arguments, variables
        self.log = folder / "server.log"
        self.port = 0
        self.connection = None  # for `sql`, where the database stays up; connecting takes longer than most tests

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    PROGRAM,
                    "server",
                    "start",
                    f"--port={self.port}",
                    "--database-url",
                    self.database_url,
                    *self.arguments,
                ],
                env=clean_environment(THESPIDER_HOME=self.folder / "home", **self.variables),
                stdout=log,
                stderr=log,
            )
        while not (found := re.search(r"listens on (http://\S+:(\d+))", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])
        self.anonymous = checked_client(self.url)
        assert self.anonymous.get("/api/health").status_code == 200
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)

    def connect(self):
        return psycopg.connect(self.database_url, autocommit=True, row_factory=dict_row, prepare_threshold=None)

    def sql(self, query, *values):
        with nullcontext(self.connection) if self.connection else self.connect() as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else []

    def await_rescoring(self):
        """Triage reaches the likelihoods in the background."""
        while self.sql("SELECT 1 FROM reviewer_records WHERE triaged_at IS NOT NULL OR rescored_to IS NOT NULL"):
            time.sleep(0.1)

    def user(self, name="Member", *, admin=False, timezone=None):
        email = f"{secrets.token_hex(6)}@example.com"
        [created] = self.sql(
            "INSERT INTO users (name, email, is_admin, timezone) VALUES (%s, %s, %s, %s) RETURNING id",
            *(name, email, admin, timezone),
        )
        return User(self, created["id"], name, email)

    def workspace(self):
        """A new workspace with a new owner, who is no instance admin."""
        workspace = Workspace(self, str(uuid.uuid4()), f"team-{secrets.token_hex(4)}")
        self.sql("INSERT INTO workspaces (id, slug, name) VALUES (%s, %s, 'Team')", workspace.id, workspace.slug)
        workspace.owner = workspace.member("owner")
        return workspace


class User:
    """`api` calls with `token`, a personal token that has every scope; `browser` calls with a session cookie."""

    def __init__(self, server, user_id, name, email):
        self.server, self.id, self.name, self.email = server, user_id, name, email
        self.token, self.session = self.secret(), self.secret("session")
        self.api = checked_client(server.url, headers={"Authorization": f"Bearer {self.token}"})
        self.browser = checked_client(
            server.url, headers={"Origin": server.url}, cookies={SESSION_COOKIE: self.session}
        )

    def secret(self, kind="personal", scopes=("read", "write", "admin"), projects=None):
        secret = generate_secret(kind)
        self.server.sql(
            """INSERT INTO tokens (user_id, kind, digest, name, scopes, project_ids, expires_at)
               VALUES (%s, %s, %s, 'test', %s, %s, now() + interval '7 days')""",
            *(self.id, kind, digest(secret), list(scopes), projects and [project.id for project in projects]),
        )
        return secret

    def client(self, *arguments, **options):
        """A client with a new token; takes what `secret` takes."""
        return checked_client(
            self.server.url, headers={"Authorization": f"Bearer {self.secret(*arguments, **options)}"}
        )


@dataclass
class Workspace:
    server: Server
    id: str
    slug: str
    owner: User = field(init=False)

    def member(self, role="member", *, projects=(), **traits):
        user = self.server.user(role.title(), **traits)
        self.server.sql("INSERT INTO members (workspace_id, user_id, role) VALUES (%s, %s, %s)", self.id, user.id, role)
        for project in projects:
            self.server.sql("INSERT INTO project_members VALUES (%s, %s, %s)", self.id, project.uid, user.id)
        return user

    def project(self, name="Payments API"):
        created = self.owner.api.post("/v1/projects", json={"name": name, "workspace": self.slug}).raise_for_status()
        found = created.json()
        return Project(self, found["id"], found["uid"], found["slug"], found["selector"], f"/v1/projects/{found['id']}")


@dataclass
class Project:
    workspace: Workspace
    id: int
    uid: str
    slug: str
    selector: str
    path: str

    @property
    def api(self):
        return self.workspace.owner.api
