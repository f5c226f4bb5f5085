"""Clients that are slow, or send much."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support.reviewers import eventually
from tests.support.uploads import import_body
from thespider.schemas.claims import MAX_REPORTS
from thespider.server.http.access import MIB
from thespider.server.http.connections import MAX_HEAD
from thespider.server.http.large_requests import LARGE

HEALTH = b"GET /api/health HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(scope="module")
def impatient(start_server):
    return start_server(THESPIDER_CLIENT_SECONDS="0.5")


def opened(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    connection.sendall(sent)
    return connection


def posting(path, size, token=None):
    login = f"Authorization: Bearer {token}\r\n" if token else ""
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{login}Content-Length: {size}\r\n\r\n".encode()


@pytest.mark.slow
@pytest.mark.parametrize("sent", [b"", HEALTH])
def test_a_connection_with_no_whole_request_is_closed(impatient, sent):
    with opened(impatient, sent) as connection:
        assert connection.recv(100) == b""


@pytest.mark.slow
def test_a_body_that_trickles_in_is_refused(impatient):
    with opened(impatient, posting("/v1/projects", 1000)) as connection:
        connection.settimeout(0.1)
        for _ in range(200):
            with suppress(TimeoutError):
                reply = connection.recv(1000)
                break
            connection.sendall(b" ")
    assert reply.startswith(b"HTTP/1.1 408")


@pytest.mark.slow
def test_a_slow_answer_is_not_held_against_the_client(impatient):
    project = impatient.workspace().project()
    assert project.api.post(f"{project.path}/imports", content=import_body(size=LARGE + 1), timeout=60).is_success


@pytest.mark.slow
def test_a_client_that_stops_reading_is_dropped(impatient):
    with opened(impatient) as connection:
        connection.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
        with pytest.raises(ConnectionError):
            eventually(lambda: connection.sendall(b"\r\n") or time.sleep(0.2))


@pytest.mark.parametrize(("size", "status"), [(MAX_HEAD, b"200"), (MAX_HEAD + 1, b"400")])
def test_a_head_has_a_limit(server, size, status):
    with opened(server, (HEALTH + b"Padding: ").ljust(size - 4, b"a") + b"\r\n\r\n") as connection:
        assert connection.recv(1000).split()[1] == status


def test_trailing_headers_have_a_limit_too(server):
    head = b"POST /api/auth/sign-in/email HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
    with opened(server, head + b"0\r\nPadding: ") as connection, pytest.raises(ConnectionError):
        connection.sendall(b"a" * 32 * MIB)


@pytest.mark.slow
def test_a_body_of_unknown_length_is_taken_up_to_its_limit(project):
    assert project.api.post(f"{project.path}/imports", content=iter([import_body()]), timeout=60).status_code == 201
    assert project.api.post("/v1/projects", content=iter([bytes(MIB), b" "])).status_code == 413


@pytest.mark.slow
def test_more_reports_than_can_be_matched_at_once_are_refused(project):
    reports = [{"title": "a", "severity": "low"}] * (MAX_REPORTS + 1)
    upload = {"profile": "security", "files": [{"model_code": "tool", "model_name": "Tool", "reports": reports}]}
    assert "at most 250,000" in project.api.post(f"{project.path}/imports", json=upload, timeout=60).text
    result = project.api.put(f"{project.path}/attempts/1/result", json={"reports": reports}, timeout=60)
    assert "at most 250000" in result.text
    assert project.api.get(f"{project.path}/campaigns").json() == []


def test_strangers_who_hold_uploads_open_crowd_out_no_member(server, project):
    with ExitStack() as stack:
        for _ in range(64):
            stack.enter_context(opened(server, posting("/api/auth/sign-in/email", MIB)))
        eventually(lambda: server.anonymous.post("/api/auth/sign-in/email", content=bytes(MIB)).status_code == 503)
        assert project.api.post(f"{project.path}/imports", content=import_body(size=MIB)).status_code == 201
    eventually(lambda: server.anonymous.post("/api/auth/sign-in/email", content=bytes(MIB)).status_code == 400)


def test_a_stranger_is_refused_before_a_large_body_is_read(server, project):
    with opened(server, posting(f"{project.path}/imports", 200 * MIB, "unknown")) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 401")


@pytest.mark.slow
def test_large_requests_get_the_same_answers_as_small_ones(server, project):
    def send(api, body):
        return api.post(f"{project.path}/imports", content=body.ljust(LARGE + 1), timeout=120)

    calls = [(project.api, import_body(2)), (project.api, b"{}"), (server.workspace().owner.api, import_body())]
    with ThreadPoolExecutor() as threads:
        stored, invalid, foreign = threads.map(lambda call: send(*call), calls)
    assert (stored.status_code, invalid.status_code, foreign.status_code) == (201, 400, 404)
    assert invalid.json()["error"]["message"] == "profile: Field required"
    assert stored.json()["web_url"].startswith(server.url)
    project.api.get(f"{project.path}/campaigns/{stored.json()['id']}?wait=30", timeout=60)
    assert project.api.get(f"{project.path}/findings").json()["summary"]["total"] == 2


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's record of peak memory")
def test_many_bad_items_and_large_bodies_cost_the_server_little_memory(impatient):
    project = impatient.workspace().project()
    for count in (600_000, 4_000_000):
        body = import_body(0).replace(b"[]", b"[" + b"{}," * count + b"{}]")
        reply = project.api.post(f"{project.path}/imports", content=body, timeout=120)
        assert reply.json()["error"]["message"] == "files.0.reports.0.title: Field required"
    peak = Path(f"/proc/{impatient.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    assert int(peak) << 10 < 300 * MIB
