"""Field types for request bodies under `/api/v1`, which are validated strictly."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Any

import msgspec
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    StrictBool,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_WORD = "[A-Za-z0-9_'+-]+"
_EMAIL = re.compile(rf"^{_WORD}(\.{_WORD})*@([A-Za-z0-9][A-Za-z0-9-]*\.)+[A-Za-z][A-Za-z0-9-]+$")
_SLUG = re.compile(r"^[a-z0-9]([a-z0-9-]{0,48}[a-z0-9])?$")
_INSTANT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?Z")


class Body(BaseModel):
    """Fields are snake_case here and camelCase on the wire. Unknown ones are refused.

    A field that may be left out but not be null is written `name: str = OMITTED`; `model_fields_set` has the given.
    """

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, allow_inf_nan=False)

    def given(self) -> dict[str, Any]:
        """The fields that the request had, under their names on the wire."""
        return self.model_dump(exclude_unset=True, by_alias=True)


OMITTED: Any = Field(default_factory=lambda: None)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


class _Length(msgspec.Struct, frozen=True):
    least: int
    most: int

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return AfterValidator(self._check).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(schema) | {"minLength": self.least, "maxLength": self.most}

    def _check(self, text: str) -> str:
        units = utf16_length(text)
        if not self.least <= units <= self.most:
            raise ValueError(f"must have {self.least} to {self.most} characters, not {units}")
        return text


def length(least: int, most: int) -> Any:
    """Limit a length, as in `Annotated[str, length(1, 100)]`, in UTF-16 code units as JavaScript clients count."""
    return _Length(least, most)


def _number(value: object) -> object:
    if isinstance(value, str | bool):
        raise ValueError("must be a number")
    return value


def _date(value: object) -> date:
    if not (isinstance(value, str) and _DATE.fullmatch(value)):
        raise ValueError("must be a date like 2026-06-01")
    return date.fromisoformat(value)


def _instant(value: object) -> datetime:
    if not (isinstance(value, str) and _INSTANT.fullmatch(value)):
        raise ValueError("must be a UTC timestamp like 2026-06-01T09:00:00.000Z")
    instant = datetime.fromisoformat(value)
    return instant.replace(microsecond=instant.microsecond // 1000 * 1000, tzinfo=UTC)


def is_email(text: str) -> bool:
    return len(text) <= 254 and _EMAIL.fullmatch(text) is not None


def _email(text: str) -> str:
    if not is_email(text):
        raise ValueError("must be an address like member@example.com")
    return text.lower()


def _slug(text: str) -> str:
    if not _SLUG.fullmatch(text):
        raise ValueError("must be 1 to 50 lower-case letters, digits and hyphens, with no hyphen first or last")
    return text


Bool = StrictBool
Int = Annotated[int, BeforeValidator(_number)]  # 9.0 passes, "9" does not
Number = Annotated[float, BeforeValidator(_number)]
Date = Annotated[date, BeforeValidator(_date)]
Instant = Annotated[
    datetime, BeforeValidator(_instant), WithJsonSchema({"type": "string", "format": "date-time", "pattern": "Z$"})
]
Email = Annotated[str, AfterValidator(_email), WithJsonSchema({"type": "string", "pattern": _EMAIL.pattern})]
Slug = Annotated[str, AfterValidator(_slug), WithJsonSchema({"type": "string", "pattern": _SLUG.pattern})]
Title = Annotated[str, length(1, 100)]
