"""Keeping the server waiting. A trial gives a status, or 0 if the other side hung up, unless it says otherwise."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress

from tests.support.audits import Audit, planned, snapshot
from tests.support.reviewers import eventually

HASTE = 20  # for the clients' limits, the server's patience is cut to this part
OURS = "FROM pg_stat_activity WHERE usename LIKE 'thespider\\_%'"


def connect(scene):
    scene.another_server(THESPIDER_CLIENT_SECONDS=60 / HASTE)
    return scene.enter_context(socket.create_connection(("127.0.0.1", scene.server.port)))


def status(connection):
    with suppress(ConnectionError, IndexError):
        return int(connection.recv(100).split()[1])
    return 0


def request(scene, seconds):
    connection = connect(scene)
    time.sleep(seconds / HASTE)
    connection.sendall(b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return status(connection)


def reader(scene, seconds):
    connection = connect(scene)
    scene.send("/openapi.json", method="GET")
    connection.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 100)
    time.sleep(seconds / HASTE)
    left = 100 * len(scene.reply.data)
    with suppress(ConnectionError):
        while left > 0 and (piece := connection.recv(1 << 20)):
            left -= len(piece)
    return 0 if left > 0 else 200


def slow_body(scene, rate):
    """For half a minute."""
    connection = connect(scene)
    head = f"POST /v1/projects HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {scene.owner.token}\r\n"
    connection.sendall(f'{head}Content-Length: {30 * rate + 13}\r\n\r\n{{"name": "A"}}'.encode())
    connection.settimeout(1)
    for _ in range(30):
        connection.sendall(b" " * rate)
        with suppress(TimeoutError):
            return status(connection)
    connection.settimeout(None)
    return status(connection)


def until(scene, seconds, end):
    (timer := threading.Timer(seconds, end)).start()
    scene.callback(timer.join)


def silent_database(scene, seconds):
    def tell(how):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, how)

    time.sleep(4)  # until the server's watchdog has its connection
    pids = [row["pid"] for row in scene.server.sql(f"SELECT pid {OURS}")]
    tell(signal.SIGSTOP)
    until(scene, seconds, lambda: tell(signal.SIGCONT))
    return scene.send("/v1/projects", method="GET")


def absent_database(scene, seconds):
    sql = scene.server.sql
    role = sql(f"SELECT usename {OURS}")[0]["usename"]
    sql(f"ALTER ROLE {role} CONNECTION LIMIT 0")
    sql(f"SELECT pg_terminate_backend(pid, 5000) {OURS}")
    until(scene, seconds, lambda: sql(f"ALTER ROLE {role} CONNECTION LIMIT -1"))
    return scene.send("/v1/projects", method="GET")


def outage(scene, seconds):
    """Gives the exit code of `wait`, for a campaign that is cancelled meanwhile."""
    audit = Audit(scene.project, snapshot(planned()))
    scene.another_server()
    scene.workspace.server = scene.server  # for the config
    until(scene, 5, scene.server.stop)
    until(scene, 10, lambda: audit.api.post(f"{audit.path}/cancel"))
    until(scene, 5 + seconds, scene.server.start)
    return scene.command("wait", "--campaign", audit.id)


def campaign(scene, seconds):
    """Gives the seconds for which the server held the request."""
    audit, began = Audit(scene.project, snapshot(planned())), time.monotonic()
    audit.get(wait=seconds)
    return int(time.monotonic() - began)


def webhook(scene, seconds):
    listener = scene.enter_context(socket.create_server(("127.0.0.1", 0)))
    path = f"/api/v1/workspaces/{scene.workspace.id}/webhooks"
    scene.send(path, {"url": f"http://127.0.0.1:{listener.getsockname()[1]}/"})
    path += f"/{scene.reply.json()['id']}"
    scene.callback(scene.owner.api.delete, path)
    scene.send(f"{path}/ping")
    with listener.accept()[0] as connection, suppress(OSError):
        time.sleep(seconds)
        connection.recv(1 << 16)
        connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        eventually(lambda: any(map(scene.get(f"{path}/deliveries")[0].get, ("httpStatus", "error"))))
    return scene.get(f"{path}/deliveries")[0]["httpStatus"] or 0
