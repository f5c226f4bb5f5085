"""The errors that end a request, which any subject may raise. `http/responses.py` turns them into replies."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

# In place of pydantic's messages, by the type of error. Each can follow the name of a field.
_REASONS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "finite_number": "must be a number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "int_from_float": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "must be a smaller number",
    "int_type": "must be a whole number",
    "literal_error": "must be {expected}",
    "string_pattern_mismatch": "must match {pattern}",
    "string_too_short": "must have {min_length} or more characters",
    "string_too_long": "must have at most {max_length} characters",
    "too_short": "must have {min_length} or more items",
    "too_long": "must have at most {max_length} items",
    "value_error": "{error}",
}


class ApiError(Exception):
    """Ends a request and rolls its transaction back."""

    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.headers = headers

    def about(self, field: str) -> Self:
        """Name the field that a form shows this beside. A message like `field: reason` names it already."""
        self.headers = {**(self.headers or {}), "X-Refused-Field": field}
        return self


def bad_request(message: str, code: str = "bad_request") -> ApiError:
    return ApiError(400, code, message)


def invalid(place: Sequence[object], problem: Mapping[str, Any]) -> ApiError:
    """Word one of pydantic's errors as `dotted.path: reason`."""
    wording = _REASONS.get(problem["type"])
    reason = wording.format_map(problem.get("ctx", {})) if wording else problem["msg"]
    return bad_request(f"{'.'.join(map(str, place))}: {reason}")


def unauthorized(message: str, code: str = "unauthorized") -> ApiError:
    return ApiError(401, code, message, {"WWW-Authenticate": 'Bearer realm="spantail"'})


def forbidden(message: str, code: str = "forbidden") -> ApiError:
    return ApiError(403, code, message)


def not_found(what: str, code: str = "not_found") -> ApiError:
    """Also for what the caller may not see."""
    return ApiError(404, code, f"{what} not found")


def conflict(message: str, code: str = "conflict") -> ApiError:
    return ApiError(409, code, message)


def unavailable(message: str, seconds: int = 1) -> ApiError:
    return ApiError(503, "unavailable", message, {"Retry-After": str(seconds)})


def rate_limited(seconds: int) -> ApiError:
    return ApiError(429, "rate_limited", f"Too many requests; try again in {seconds} s", {"Retry-After": str(seconds)})
