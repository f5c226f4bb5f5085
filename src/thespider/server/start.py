"""Starting a server: its port, its database, its processes."""

import asyncio
import errno
import random
import socket
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from thespider.client import local
from thespider.server.db.embedded.cluster import Cluster
from thespider.server.db.migrate import prepare_database
from thespider.server.local_server_lock import LocalServerLock
from thespider.server.settings import Settings, StartupError, idle_timeout_seconds, secret_key, share_metrics

if TYPE_CHECKING:
    import uvicorn

    from thespider.server.http.middleware import RequestMiddleware

DEFAULT_PORT = 8750
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True, kw_only=True)
class Options:
    host: str
    port: int | None
    workers: int
    database_url: str | None
    runtime_database_url: str | None
    public_url: str | None
    allowed_hosts: tuple[str, ...]
    background: bool


def serve(options: Options) -> None:
    residence = _residence(options)
    previous = residence.previous if residence else None
    database_url = options.database_url or (previous.database_url if previous else None)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(options, previous))
        owner_url = database_url or stack.enter_context(Cluster(LocalServerLock.cluster_folder())).url()
        prepared = asyncio.run(prepare_database(owner_url, options.runtime_database_url))
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        own_url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        is_private = options.host in _LOOPBACK and not (options.public_url or options.allowed_hosts)
        Settings(
            runtime_url=prepared.runtime_url,
            listen_url=owner_url if options.runtime_database_url else prepared.runtime_url,
            secret_key=secret_key() or prepared.secret_key,
            url=(options.public_url or own_url).rstrip("/"),
            url_is_public=options.public_url is not None,
            allowed_hosts=(socket.gethostname().lower(), *map(str.lower, options.allowed_hosts)),
            open_signup=is_private and not options.background,
            local_key=residence.key if residence else None,
            background=options.background,
            is_local=is_private and residence is not None and database_url is None,
        ).export()
        if residence:
            residence.announce(own_url, database_url)
            stack.callback(residence.withdraw)
        if options.workers > 1:  # where they add up their metrics
            share_metrics(stack.enter_context(tempfile.TemporaryDirectory()))
        print(f"TheSpider listens on {own_url}", file=sys.stderr, flush=True)
        _run(listener, options.workers, residence if options.background else None)


def _residence(options: Options) -> LocalServerLock | None:
    """A server on another database is the local one only on loopback, and never in place of a private cluster."""
    if options.database_url:
        has_cluster = LocalServerLock.cluster_folder().exists()
        with suppress(OSError):  # it needs no home
            return LocalServerLock.take() if options.host in _LOOPBACK and not has_cluster else None
        return None
    return LocalServerLock.take_or_fail()


def _listen(options: Options, previous: local.LocalServer | None) -> socket.socket:
    """The local server keeps its port, and moves only if another program has taken it."""
    ports = [options.port] if options.port is not None else [urlsplit(previous.url).port or 0] if previous else []
    if options.background:
        ports += random.sample(range(20_000, 30_000), 20)  # below the range that outgoing connections use
    for port in ports or [DEFAULT_PORT]:
        try:
            family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
            return socket.create_server((options.host, port), family=family, backlog=2048)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise StartupError(f"cannot listen on {options.host}:{port}: {error}") from error
    raise StartupError(f"port {port} is in use; choose another with --port")


def _run(listener: socket.socket, workers: int, stop_when_idle: LocalServerLock | None) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from thespider.server.app import create_app

    app = create_app() if workers == 1 else None
    config = uvicorn.Config(
        app or "thespider.server.app:create_app",
        factory=app is None,
        workers=workers,
        log_config=None,
        access_log=False,
        server_header=False,
        http="thespider.server.http.connections:Connection",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
        timeout_worker_healthcheck=30,
    )
    if app is None:
        Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    if stop_when_idle:
        threading.Thread(target=_stop_when_idle, args=(server, app, stop_when_idle), daemon=True).start()
    server.run(sockets=[listener])


def _stop_when_idle(server: "uvicorn.Server", app: "RequestMiddleware", residence: LocalServerLock) -> None:
    limit = idle_timeout_seconds()
    while app.idle_seconds() < limit and not residence.is_abandoned():
        time.sleep(1)
    residence.withdraw()
    time.sleep(0.5)  # for a client that had just seen us serving
    while app.idle_seconds() == 0 and not residence.is_abandoned():
        time.sleep(0.1)
    server.should_exit = True
