"""Counting and logging requests by their route's pattern, since a path or query can hold a token."""

import logging

from prometheus_client import Histogram
from starlette.types import Scope

log = logging.getLogger("thespider")

_SECONDS = Histogram(
    "thespider_request_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
)


def record_request(scope: Scope, status: int, seconds: float) -> None:
    route = scope.get("route")
    if scope["path"] == "/api/health":
        return
    if route and status != 404:
        method = scope["method"]
        pattern = route.path
    else:  # a stranger could make any number of labels
        method = pattern = ""
    client = scope.get("client")
    _SECONDS.labels(method, pattern, status).observe(seconds)
    fields = {
        "method": scope["method"],
        "route": route.path if route else None,
        "status": status,
        "ms": round(seconds * 1000, 1),
        "user": scope.get("user_id"),
        "client": client[0] if client else None,
    }
    log.info("request", extra={"fields": fields})
