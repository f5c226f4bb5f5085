"""JSON replies, and the reply to an error."""

from typing import Any

import msgspec
from starlette.responses import Response
from typing_extensions import TypedDict

from thespider.server.errors import ApiError

JSON = "application/json; charset=utf-8"


class _Error(TypedDict):
    code: str
    message: str


class ErrorReply(TypedDict):
    error: _Error


def json_response(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, JSON)


def error_response(error: ApiError) -> Response:
    return json_response({"error": {"code": error.code, "message": error.message}}, error.status, error.headers)
