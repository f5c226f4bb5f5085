"""What the four coding agents have in common: choosing the login, and confining and running the program."""

import contextlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec

from thespider.agent.process import CERTIFICATES, Finished, environment, run_process, scratch_folder
from thespider.agent.runners import sandbox
from thespider.agent.runners.base import Reply
from thespider.agent.runners.llm.driver import Turn, cut_off
from thespider.agent.runners.llm.failures import conceal, record_error, record_refused_write
from thespider.agent.runners.llm.presets.installation import Installation, find_installation, furnish
from thespider.agent.runners.llm.presets.logins import Login
from thespider.agent.runners.llm.presets.services import Service
from thespider.agent.runners.llm.providers import NATIVE, is_gateway, provider_of
from thespider.client.config import Model
from thespider.schemas.text import storable

Event = dict[str, Any]

_HOW_TO_EDIT = "Edit the files there by their absolute paths, and write nowhere else. You cannot run the tests."
_Tokens = Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None
_Cost = Annotated[float, msgspec.Meta(ge=0, le=10**9)] | None
_WELL_FORMED = tuple[str, str | None, float | None, _Tokens, _Tokens, _Tokens, _Tokens, _Cost]


@dataclass
class Launch:
    arguments: list[str]
    variables: dict[str, str]
    shared: list[Path] = field(default_factory=list)  # the user's login, which the agent may refresh
    secrets: list[str] = field(default_factory=list)  # besides the login's key


class Preset(ABC):
    name: ClassVar[str]
    package: ClassVar[str]
    tested_version: ClassVar[str]
    how_to_log_in: ClassVar[str]
    starts_in_folder: ClassVar[bool] = False  # the others obey the folder that they start in, so theirs is empty
    passed_on: ClassVar[tuple[str, ...]] = ()  # variables that choose its service
    login_variables: ClassVar[tuple[str, ...]]  # those that hold or locate its stored login
    requests = 5

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    @abstractmethod
    def key_variables(self) -> tuple[str, ...]:
        """Where its API key usually is."""

    @staticmethod
    @abstractmethod
    def login_folder() -> Path: ...

    @abstractmethod
    def stored_login(self) -> Login | None:
        """What the user logged in with, in the agent itself."""

    @abstractmethod
    def launch(self, turn: Turn, home: Path, cwd: Path) -> contextlib.AbstractContextManager[Launch]:
        """`home` is an empty folder, which is HOME unless the launch says otherwise."""

    @abstractmethod
    def read(self, events: list[Event], finished: Finished) -> Reply: ...

    def own_service(self) -> Service | None:
        """The cloud or gateway that the user has set the agent up for."""
        return None

    def service(self) -> Service | None:
        """Where the code goes instead of the provider, unless the config names a key or an endpoint."""
        return None if self._needs_key else self.own_service()

    def address(self) -> str | None:
        """What the user's settings or environment put in place of a native provider's address."""
        service, variable = self.service(), NATIVE.get(provider_of(self.model.code), "")
        return (service.variables if service else os.environ).get(variable)

    def impatience(self) -> Callable[[bytes], bool] | None:
        """For an agent whose retries cannot be limited: a test for the line of output at which to end it."""
        return None

    def refusals(self, finished: Finished) -> str:
        """For an agent whose events do not show each write: what its own sandbox says that it stopped."""
        return ""

    def prompt(self, turn: Turn) -> str:
        tools = _HOW_TO_EDIT if turn.writes else "Open other files as you need."
        return turn.prompt(f"{turn.location} {tools}", with_contents=not turn.writes)

    @property
    def model_name(self) -> str:
        return self.model.code.split("/", 1)[-1]

    @property
    def _needs_key(self) -> bool:
        return bool(self.model.api_key_env or self.model.base_url)

    def find_login(self) -> Login | None:
        """A company's service, a gateway's key, a stored login, then a key.

        Only a key if the config names one, or an endpoint.
        """
        if (service := self.service()) and service.has_login:
            return Login(service.name)
        key = self._key_login()
        if self._needs_key or (key and is_gateway(self.address())):
            return key
        return self.stored_login() or key

    def _key_login(self) -> Login | None:
        named = self.model.api_key_env
        keys = environment(variables := (named,) if named else self.key_variables)
        return next((Login(f"the API key in {name}", keys[name]) for name in variables if keys.get(name)), None)

    def login(self) -> str:
        login = self.find_login()
        return login.description if login else "no login found"

    def installation(self) -> Installation | None:
        return find_installation(self.name)

    def version(self) -> str:
        installation = self.installation()
        return installation.version if installation else "not installed"

    def problem(self) -> str | None:
        if not sandbox.find_program(self.name):
            return f"`{self.name}` is not on PATH; install it with `npm install -g {self.package}`"
        if (service := self.service()) and service.problem:
            return service.problem
        if self.find_login():
            return None
        if self._needs_key:
            return f"set {self.model.api_key_env or self.key_variables[0]}"
        if self.model.env:  # it may name a cloud's credentials
            return None
        return f"`{self.name}` has no login; {self.how_to_log_in}, or set {self.key_variables[0]}"

    def send(self, turn: Turn) -> Reply:
        installation, problem, service = self.installation(), self.problem(), self.service()
        # Where we merely found no login, the agent may know one, such as in a keychain.
        if not installation or (problem and (self._needs_key or service)):
            return Reply(failure="auth", message=problem)  # which stops this model on this worker
        folder = turn.question.folder
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder())
            variables = furnish(scratch, *self.passed_on, *self.model.env)
            cwd = folder if self.starts_in_folder else scratch / "empty"
            launch = stack.enter_context(self.launch(turn, scratch / "home", cwd))
            if service:
                variables |= service.variables
                launch.shared += service.lend_login(scratch / "home")
                launch.secrets += service.secrets()
            variables |= launch.variables
            argv = [str(installation.program), *launch.arguments]
            if not installation.unconfined:
                named = [Path(variables[name]) for name in (*CERTIFICATES, *self.model.env) if name in variables]
                named += service.files() if service else []
                policies = [Path("/etc", name) for name in ("claude-code", "codex", "gemini-cli", "opencode")]
                readable = [*installation.needs, *policies, *filter(Path.is_absolute, named), folder]
                writable = [scratch, *launch.shared, *([folder] if turn.writes else [])]
                argv[:0] = sandbox.closed(cwd=cwd, readable=readable, writable=writable)
            finished = run_process(
                argv,
                cwd=cwd,
                env=variables,
                stdin=self.prompt(turn).encode(),
                timeout=turn.timeout,
                stop=turn.question.stop,
                abort_on=self.impatience(),
            )
        reply = self._reply(finished, turn)
        for secret in launch.secrets:
            conceal(reply, secret)
        if turn.writes and not reply.failure:
            record_refused_write(reply, self.refusals(finished))
        if problem and reply.failure in ("auth", "crashed"):
            reply.failure, reply.message = "auth", f"{problem} ({reply.message})"
        return reply

    def _reply(self, finished: Finished, turn: Turn) -> Reply:
        try:
            reply = self.read(list(_events(finished.stdout)), finished)
            msgspec.convert([reply.text, reply.message, reply.resets_at, *astuple(reply.usage)], _WELL_FORMED)
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
            message = f"`{self.name}` printed events that we cannot read ({error!r}); {self.tested_version} works"
            reply = Reply(failure="crashed", message=message)
        if failure := cut_off(finished, turn.timeout):
            (reply.failure, reply.message), reply.final = failure, False
        elif finished.exit_code and not reply.failure:
            record_error(reply, f"`{self.name}` ended with {finished.complaint}")
        # Not the events: they hold the prompt and whole files, and this goes to the server.
        reply.raw_output = f"{reply.text}\n{finished.stderr.decode(errors='replace')}"
        if (login := self.find_login()) and login.key:
            conceal(reply, login.key)
        return reply


def _events(stdout: bytes) -> Iterator[Event]:
    for line in stdout.split(b"\n"):
        if line.startswith(b"{"):
            with contextlib.suppress(ValueError, RecursionError):
                yield storable(json.loads(line.decode(errors="replace")))
