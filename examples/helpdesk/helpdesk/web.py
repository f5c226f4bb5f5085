"""The routes, as a WSGI application."""

import json
from urllib.parse import parse_qsl

from helpdesk import accounts, attachments, reports, tickets


def reply(value, status="200 OK"):
    return status, "application/json", json.dumps(value).encode()


class Application:
    def __init__(self, db):
        self.db = db

    def __call__(self, environ, start_response):
        form = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)).decode()
        values = dict(parse_qsl(environ.get("QUERY_STRING", "")) + parse_qsl(form))
        route = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        status, kind, body = self.handle(route, values, environ.get("HTTP_AUTHORIZATION"))
        start_response(status, [("Content-Type", kind)])
        return [body]

    def handle(self, route, values, token=None):
        if route == "POST /signup":
            return reply({"created": accounts.sign_up(self.db, **values)})
        if route == "POST /login":
            token = accounts.log_in(self.db, values["name"], values["password"])
            return reply({"token": token}) if token else reply("wrong name or password", "401 Unauthorized")

        user = accounts.user_for(self.db, token)
        if user is None:
            return reply("log in first", "401 Unauthorized")
        if " /admin/" in route and user["role"] != "agent":
            return reply("for agents only", "403 Forbidden")

        if route == "POST /tickets":
            return reply({"id": tickets.create(self.db, user, values["subject"], values["body"])})
        if route == "GET /tickets":
            return reply(tickets.search(self.db, user, values.get("q", ""), int(values.get("page", 1))))
        if route == "GET /ticket" and (ticket := tickets.get(self.db, user, values["id"])):
            return "200 OK", "text/html", tickets.as_html(ticket).encode()
        if route == "GET /attachment":
            return "200 OK", "application/octet-stream", attachments.read(values["name"])
        if route == "GET /admin/report":
            return reply(reports.compute(self.db, values["formula"]))
        if route == "POST /admin/archive":
            return reply(attachments.archive(values["label"]))
        return reply("not found", "404 Not Found")
