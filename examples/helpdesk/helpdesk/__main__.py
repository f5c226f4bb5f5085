"""Serves the helpdesk on loopback."""

from wsgiref.simple_server import make_server

from helpdesk import settings, store
from helpdesk.web import Application

with make_server("127.0.0.1", 8000, Application(store.connect(settings.DATABASE))) as server:
    server.serve_forever()
