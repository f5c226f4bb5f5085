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
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec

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


class Options(msgspec.Struct, frozen=True, kw_only=True):
    host: str
    port: int | None
    workers: int
    database_url: str | None
    runtime_database_url: str | None
    public_url: str | None
    allowed_hosts: tuple[str, ...]
    background: bool


def serve(options: Options) -> None:
    local_lock = _take_local_lock(options)
    previous = local_lock.previous if local_lock else None
    database_url = options.database_url or (previous.database_url if previous else None)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(options, previous))
        owner_url = database_url or stack.enter_context(Cluster(LocalServerLock.cluster_folder())).url()
        prepared = asyncio.run(prepare_database(owner_url, options.runtime_database_url))
        own_url = _own_url(options.host, listener.getsockname()[1])
        is_private = options.host in _LOOPBACK and not (options.public_url or options.allowed_hosts)
        Settings(
            runtime_url=prepared.runtime_url,
            listen_url=owner_url if options.runtime_database_url else prepared.runtime_url,
            secret_key=secret_key() or prepared.secret_key,
            url=(options.public_url or own_url).rstrip("/"),
            url_is_public=options.public_url is not None,
            allowed_hosts=(socket.gethostname().lower(), *map(str.lower, options.allowed_hosts)),
            open_signup=is_private and not options.background,
            local_key=local_lock.key if local_lock else None,
            background=options.background,
            is_local=is_private and local_lock is not None and database_url is None,
        ).export()
        if local_lock:
            local_lock.announce(own_url, database_url)
            stack.callback(local_lock.withdraw)
        if options.workers > 1:  # where they add up their metrics
            share_metrics(stack.enter_context(tempfile.TemporaryDirectory()))
        print(f"TheSpider listens on {own_url}", file=sys.stderr, flush=True)
        _run(listener, options.workers, local_lock if options.background else None)


def _take_local_lock(options: Options) -> LocalServerLock | None:
    """Become the home's local server, if this one is to be.

    A server on another database is the local one only on loopback, and never in place of a private cluster.
    """
    if not options.database_url:
        return LocalServerLock.take_or_fail()
    has_cluster = LocalServerLock.cluster_folder().exists()
    if options.host in _LOOPBACK and not has_cluster:
        with suppress(OSError):  # it needs no home
            return LocalServerLock.take()
    return None


def _own_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"


def _listen(options: Options, previous: local.LocalServer | None) -> socket.socket:
    """Open the listening socket. The local server keeps its port, unless another program has taken it."""
    ports = []
    if options.port is not None:
        ports.append(options.port)
    elif previous:
        ports.append(urlsplit(previous.url).port or 0)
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


def _stop_when_idle(server: "uvicorn.Server", app: "RequestMiddleware", local_lock: LocalServerLock) -> None:
    limit = idle_timeout_seconds()
    while app.idle_seconds() < limit and not local_lock.is_abandoned():
        time.sleep(1)
    local_lock.withdraw()
    time.sleep(0.5)  # for a client that had just seen us serving
    while app.idle_seconds() == 0 and not local_lock.is_abandoned():
        time.sleep(0.1)
    server.should_exit = True
