"""An HTTP client that holds every successful JSON reply to the OpenAPI document."""

import functools
import re

import httpx
import jsonschema

_TRANSPORT = httpx.HTTPTransport(limits=httpx.Limits(max_connections=200, keepalive_expiry=2))


@functools.cache
def _operations():
    from thespider.server.app import endpoints, openapi

    document = openapi()
    return document, [
        (endpoint.method, re.compile(re.sub(r"\{\w+\}", "[^/]+", endpoint.path)), endpoint.path)
        for endpoint in endpoints()
        if endpoint.router.documented
    ]


@functools.cache
def _validator(method, path, status):
    document = _operations()[0]
    replies = document["paths"][path][method.lower()]["responses"]
    assert str(status) in replies, f"{method} {path} does not document status {status}"
    schema = replies[str(status)]["content"]["application/json"]["schema"]
    return jsonschema.Draft202012Validator(schema | {"components": document["components"]})


def _check(response):
    request = response.request
    assert response.status_code != 500, f"{request.method} {request.url} failed; see the server's log"
    if response.is_success and response.headers.get("content-type", "").startswith("application/json"):
        for method, pattern, path in _operations()[1]:
            if method == request.method and pattern.fullmatch(request.url.path):
                response.read()
                _validator(method, path, response.status_code).validate(response.json())
                return


def checked_client(url, **options):
    return httpx.Client(
        base_url=url, transport=_TRANSPORT, timeout=120, trust_env=False, event_hooks={"response": [_check]}, **options
    )
