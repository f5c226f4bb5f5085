"""The installed command and git, as a user runs them."""

import json
import subprocess

from tests.support.servers import PROGRAM, clean_environment


class Ran(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


class Terminal:
    """A user with an empty HOME, in `folder`. `terminal("run", expect=1)` runs the command and checks its exit code."""

    def __init__(self, folder, home, **variables):
        self.folder, self.home = folder, home
        for made in (folder, home):
            made.mkdir(parents=True, exist_ok=True)
        self.env = clean_environment(HOME=home, THESPIDER_HOME=home / "thespider", **variables)

    def __call__(self, *arguments, expect=0, cwd=None, input="", env=None):
        process = self.start(*arguments, cwd=cwd, env=env, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(input)
        assert expect is None or process.returncode == expect, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return Ran(arguments, process.returncode, stdout, stderr)

    def start(self, *arguments, cwd=None, env=None, stdin=subprocess.DEVNULL):
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=self.env | (env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def git(self, *arguments):
        identity = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"]
        command = ["git", *identity, "-c", "init.defaultBranch=main", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.folder, env=self.env, text=True).strip()

    def commit(self, files=None, message="Change"):
        """Write the files and commit everything, in a new repository if there is none. Gives the commit."""
        self.write(files or {})
        if not (self.folder / ".git").exists():
            self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def configure(self, project, rest=""):
        """Write and trust a config for that project."""
        server = project.workspace.server.url
        self.write({".thespider/config.toml": f'server = "{server}"\nproject = "{project.selector}"\n{rest}'})
        self("trust", "--yes")
