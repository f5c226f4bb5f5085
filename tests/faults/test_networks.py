"""Proxies, slow servers, and servers of other versions."""

import base64
import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psycopg
import pytest
import urllib3

from tests.support.uploads import semgrep_log
from thespider.client.api import Api
from thespider.client.errors import Unreachable


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(OSError):
            self.server.answer(self)

    do_POST = do_PUT = do_CONNECT = do_GET

    def reply(self, status, body=b"", **headers):
        self.send_response_only(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def forward(self, server):
        """To that server, whatever host the request names."""
        path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        headers = {"Authorization": self.headers["Authorization"]}
        return urllib3.request(self.command, server.url + path, body=self.body, headers=headers)


@pytest.fixture
def between():
    """Call it with `answer(request)` for the address of such a server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        def start(answer):
            server.answer = answer
            return f"127.0.0.1:{server.server_port}"

        yield start
        server.shutdown()


@pytest.fixture
def user_at(terminal, project):
    """Call it with the server's URL, as the user knows it."""

    def move(url, config=""):
        terminal.env = {name: value for name, value in terminal.env.items() if not name.lower().endswith("_proxy")}
        terminal.env["THESPIDER_SERVER"] = url
        terminal.write({".thespider/config.toml": f'server = "{url}"\nproject = "{project.selector}"\n{config}'})
        terminal.write({"log.json": semgrep_log(2), "app.py": "x = 1  # FLAW\n"})
        return terminal

    return move


BEHIND = "127.0.0.2"  # on loopback, but not one of the names that skip a proxy


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_a_proxy_gets_its_login_and_carries_an_import(server, between, user_at, scheme):
    logins = set()

    def proxy(request):
        logins.add(base64.b64decode(request.headers["Proxy-Authorization"].split()[1]).decode())
        reply = request.forward(server)
        request.reply(reply.status, reply.data)

    user = user_at(f"http://{BEHIND}:{server.port}")
    ran = user("import", "log.json", "--trust", "--json", env={"http_proxy": f"{scheme}me:p%40ss@{between(proxy)}"})
    assert (ran.json["files"][0]["reports"], logins) == (2, {"me:p@ss"})


@pytest.mark.parametrize(
    ("scheme", "status", "said"),
    [("http", 407, "wants a login"), ("https", 407, "407"), ("http", 413, "raise its limit"), ("http", 502, "502")],
)
def test_a_proxy_that_refuses_is_named_without_its_password(server, between, user_at, scheme, status, said):
    address = between(lambda request: request.reply(status, b"<html>No</html>"))
    user = user_at(f"{scheme}://{BEHIND}:{server.port}")
    message = user("findings", "list", env={f"{scheme}_proxy": f"http://me:hunter2@{address}"}, expect=6).stderr
    assert f"through the proxy {address}" in message
    assert said in message
    assert "hunter2" not in message


@pytest.mark.parametrize(("scheme", "said"), [("http", "the proxy failed"), ("socks5", "must name an HTTP proxy")])
def test_a_proxy_that_cannot_be_used_is_named(server, user_at, scheme, said):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"{scheme}://me:hunter2@127.0.0.1:{reserved.getsockname()[1]}"}
        message = user_at(f"http://{BEHIND}:{server.port}")("findings", "list", env=proxy, expect=6).stderr
        user_at(server.url)("findings", "list", env=proxy)
    assert said in message
    assert "hunter2" not in message


@pytest.mark.slow
def test_a_reply_that_trickles_in_does_not_outlast_the_timeout(between):
    def trickle(request):
        request.reply(200, Content_Length=600)
        for _ in range(600):
            request.wfile.write(b" ")
            time.sleep(0.05)

    with pytest.raises(Unreachable, match=r"did not (finish its )?answer within 1 s"):
        Api(f"http://{between(trickle)}", "token").get("/v1/project", timeout=0.6)


@pytest.mark.parametrize(("asked", "seconds"), [("7", 7), ("Fri, 31 Dec 1999 23:59:59 GMT", 0), ("soon", None)])
def test_a_failure_knows_how_long_the_server_asked_to_wait(between, asked, seconds):
    with pytest.raises(Unreachable) as raised:
        Api(f"http://{between(lambda request: request.reply(429, Retry_After=asked))}", "token").get("/v1/project")
    assert raised.value.retry_after == seconds


def with_more(value):
    """Each record with a field that a later version might add. A request leaves a later option unused."""
    if isinstance(value, list):
        return [with_more(item) for item in value]
    if isinstance(value, dict):
        is_record = value.keys() & {"id", "attempt_id", "title", "path", "model_code", "worker", "profile", "stored"}
        is_record |= value.keys() & {"reviewed", "blobs"}
        later = [] if value.keys() & {"head", "complete", "worker"} else [1]
        return {key: with_more(item) for key, item in value.items()} | ({"later": later} if is_record else {})
    return value


@pytest.mark.slow
def test_fields_that_the_other_side_does_not_know_do_no_harm(server, between, user_at, reviewer):
    def newer(request):
        request.body = request.body and json.dumps(with_more(json.loads(request.body))).encode()
        reply = request.forward(server)
        body = reply.data and json.dumps(with_more(reply.json())).encode()
        request.reply(reply.status, body, X_Spantail_Version="9.0.0")

    user = user_at(f"http://{between(newer)}", reviewer.table())
    user("import", "log.json", "--trust")
    [finding] = user("run", "--trust", "--json", expect=1).json["verdict"]["findings"]
    for command in (["show", finding["id"]], ["packet", finding["id"]], ["triage", finding["id"], "--status=accepted"]):
        user("findings", *command)
    assert len(user("findings", "list", "--all", "--json").json["findings"]) == 3


@pytest.mark.slow
def test_a_route_that_the_server_lacks_names_both_versions_and_the_result_is_kept(server, between, user_at, reviewer):
    missing = ["/result"]

    def older(request):
        if request.path.endswith(tuple(missing)):
            request.path += "-of-a-later-version"
        reply = request.forward(server)
        request.reply(reply.status, reply.data, X_Spantail_Version="0.0.1")

    user = user_at(f"http://{between(older)}", reviewer.table())
    assert "the server is version 0.0.1" in user("run", "--trust", expect=6).stderr
    missing.clear()
    user("run", "--trust", expect=1)
    assert reviewer.seen().count("app.py") == 1


@pytest.mark.slow
def test_an_option_that_the_server_does_not_know_is_refused_by_name(server, between, user_at, reviewer):
    def older(request):
        request.body = request.body.replace(b'"budget_usd":', b'"later_budget":')
        reply = request.forward(server)
        request.reply(reply.status, reply.data, X_Spantail_Version="0.0.1")

    refused = user_at(f"http://{between(older)}", reviewer.table())("run", "--trust", "--budget-usd=0", expect=6)
    assert "does not know the option 'later_budget'" in refused.stderr
    assert "the server is version 0.0.1" in refused.stderr
    assert not reviewer.seen()


@pytest.mark.slow
def test_a_new_run_does_not_pay_again_for_a_result_that_it_hands_in(server, project, between, user_at, reviewer):
    def forwarding(request):
        reply = request.forward(server)
        request.reply(reply.status, reply.data)

    def refusing(request):
        request.reply(403, b'{"error": "forbidden"}') if request.command == "PUT" else forwarding(request)

    user = user_at(f"http://{between(refusing)}", reviewer.table())
    user("run", "--trust", expect=6)
    paid = len(reviewer.calls())

    with psycopg.connect(server.database_url, autocommit=True) as matcher_is_busy:
        matcher_is_busy.execute("SELECT pg_advisory_lock(%s)", [project.id])

        def freeing(request):
            forwarding(request)
            if request.path.endswith(("/slices", "/campaigns")):
                matcher_is_busy.close()

        between(freeing)
        user("run", "--trust", expect=1)

    assert len(reviewer.calls()) == paid == 1


@pytest.mark.slow
@pytest.mark.parametrize("body", [b'{"ok": true}', b"null"])
def test_another_service_that_answers_in_json_is_named_and_not_logged_in_to(between, user_at, body):
    user = user_at(url := f"http://{between(lambda request: request.reply(200, body))}")

    for command in (["login", url, "--with-token"], ["status"], ["workspaces", "list"]):
        ran = user(*command, input=user.env["THESPIDER_TOKEN"], expect=6)
        assert "is it a TheSpider server?" in ran.stdout + ran.stderr and "Traceback" not in ran.stderr

    assert not list(user.home.rglob("auth.toml"))


@pytest.mark.slow
@pytest.mark.parametrize("body", [b"<html>Sign in to the network</html>", b'{"total": 2, "findings": [{"id": 1}'])
def test_an_export_is_never_a_proxys_page_or_half_a_document(server, between, user_at, body):
    def spoiling(request):
        reply = request.forward(server)
        request.reply(reply.status, body if "/export" in request.path else reply.data)

    assert user_at(f"http://{between(spoiling)}")("findings", "export", expect=6).stdout == ""
