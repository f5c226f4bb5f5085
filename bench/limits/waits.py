"""Keeping the server waiting. A trial gives a status, or 0 if the server hung up."""

import socket
import time
from contextlib import suppress

from tests.support.reviewers import eventually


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
