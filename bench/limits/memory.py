"""Filling a server's room for bodies. Each trial gives a reply's status."""

import socket
import time

from bench.limits import requests
from bench.limits.page import SIZES
from bench.limits.scene import MIB
from tests.support import ledger
from tests.support.uploads import import_body

PUBLIC = "/api/auth/sign-in/email"
EMPTY_OBJECT = 72  # bytes of memory, with its place in a list


def empty_objects(scene, memory):
    """Sends empty objects, the costliest JSON for its size. They are no reports, so at best it gets 400."""
    body = import_body(0).replace(b"[]", b"[%s{}]" % (b"{}," * (memory // EMPTY_OBJECT)))
    return scene.send(f"{scene.project.path}/imports", body)


def hold(scene, path, total, uploads):
    """Opens that many uploads, which send all but the last of their bytes."""
    login = "" if path == PUBLIC else f"Authorization: Bearer {scene.owner.token}\r\n"
    for number in range(uploads):
        size = (total + number) // uploads
        connection = scene.enter_context(socket.create_connection(("127.0.0.1", scene.server.port)))
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{login}Content-Length: {size}\r\n\r\n".encode())
        connection.sendall(bytes(size - 1))
    time.sleep(2)  # until the server has read them


def on_disk(scene, total):
    hold(scene, f"{scene.project.path}/imports", total - 16 * MIB, 4)
    return requests.matched(scene, "/imports", import_body(size=16 * MIB))


def in_memory(scene, total):
    hold(scene, f"{ledger.ENTRIES}/batch", total - MIB, 32)
    return requests.other_body(scene, MIB)


def sign_in(scene, size):
    return scene.send(PUBLIC, '{"email": "nobody@example.com", "password": "wrong"}'.ljust(size), headers={})


def from_strangers(scene, total):
    hold(scene, PUBLIC, total - MIB, 64)
    return sign_in(scene, MIB)


def with_no_room(scene, size):
    hold(scene, PUBLIC, SIZES["Bodies sent to public routes, together"], 64)
    return sign_in(scene, size)
