"""Requests that say what to do, which a server must not carry out in part."""

from typing import Any


class Options:
    """The base of a dataclass whose unknown fields are refused, unless they are null, false or empty.

    So a field that is added later must default to one of those: a newer client then works with an older server until
    it uses that field. Results and the facts inside a plan are no Options, because refusing them would lose paid work.
    """

    __slots__ = ()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic import BeforeValidator

        def refuse_unknown(request: Any) -> Any:
            if not isinstance(request, dict):
                return request
            for name, value in request.items():
                if name not in source.__dataclass_fields__ and not _is_unset(value):
                    raise ValueError(f"this server does not know the option {name[:100]!r}, so it did nothing")
            return request

        return BeforeValidator(refuse_unknown).__get_pydantic_core_schema__(source, handler)


def _is_unset(value: object) -> bool:
    return value is False or value in (None, "", [], {})  # but 0 is a value
