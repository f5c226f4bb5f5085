"""A load balancer on loopback in front of our own servers, which notes what was acknowledged."""

import json
import random
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


class Balancer(ThreadingHTTPServer):
    """It forwards to any URL in `backends`, and hangs up if there is none or that one fails.

    It also drops the share `lost_receipts` of the replies to results, after the server has committed them.
    """

    request_queue_size = 256

    def __init__(self, *backends, lost_receipts=0):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.backends = list(backends)
        self.lost_receipts = lost_receipts
        self.pool = urllib3.PoolManager(maxsize=64, retries=False)
        self.answered = []  # paths
        self.receipts = []  # a result, and whether the server said that it stored it

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.pool.clear()


class _Forward(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, IndexError, urllib3.exceptions.HTTPError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        backend = random.choice(self.server.backends.copy())
        reply = self.server.pool.request(self.command, backend + self.path, body=body, headers=dict(self.headers))
        self.server.answered.append(self.path)
        if self.path.endswith("/result") and reply.status == 200:
            self.server.receipts.append((json.loads(body), reply.json()["stored"]))
            if random.random() < self.server.lost_receipts:
                raise ConnectionAbortedError
        self.send_response_only(reply.status)
        self.send_header("Content-Length", str(len(reply.data)))
        self.end_headers()
        self.wfile.write(reply.data)

    do_POST = do_PUT = do_GET
