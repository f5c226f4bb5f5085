"""Declaring tools."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar, get_type_hints

import mcp_types
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from thespider.client.api import Endpoints
from thespider.client.transport import JsonObject
from thespider.schemas.durations import MAX_MINUTES

Effect = Literal["reads", "adds", "changes"]
Run = TypeVar("Run", bound=Callable[[Endpoints, Any], object])

# For an argument that may be left out, but not be null.
OMITTED: Any = Field(default_factory=lambda: None)

Id = Annotated[str, Field(min_length=1)]
Day = Annotated[str, Field(pattern=r"^\d{4}-\d{2}-\d{2}$", description="YYYY-MM-DD")]
Tags = Annotated[list[Annotated[str, Field(min_length=1, max_length=50)]], Field(max_length=20)]
Minutes = Annotated[int, Field(ge=1, le=MAX_MINUTES)]
Offset = Annotated[int, Field(ge=0)]


class Arguments(BaseModel):
    """snake_case here and camelCase on the wire. A misspelt argument is refused, so that it is not lost."""

    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=to_camel, defer_build=True)

    def to_wire(self, *without: str) -> JsonObject:
        """Return the arguments that the caller gave, by their names on the wire."""
        return self.model_dump(exclude_unset=True, by_alias=True, exclude=set(without))


class CreateArguments(Arguments):
    """For a tool that would add a second thing if the model, having had no answer, called it again."""

    allow_double: bool = Field(False, exclude=True, description="Only if the user wants a second, identical one")


class ById(Arguments):
    id: Id


class _SchemaWithoutTitles(GenerateJsonSchema):
    """Leaves titles out: they only repeat the name, and the model reads these schemas at every turn."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Tool:
    """A function offered to a model. Its schema is built on first use."""

    def __init__(self, run: Callable[[Endpoints, Any], object], effect: Effect) -> None:
        self.run = run
        self.effect = effect

    @functools.cached_property
    def arguments(self) -> type[Arguments]:
        model: type[Arguments] = get_type_hints(self.run)["arguments"]
        return model

    @functools.cached_property
    def listing(self) -> mcp_types.Tool:
        schema = self.arguments.model_json_schema(schema_generator=_SchemaWithoutTitles)
        return mcp_types.Tool(
            name=self.run.__name__,
            description=" ".join((inspect.getdoc(self.run) or "").split()),
            input_schema={key: value for key, value in schema.items() if key not in ("title", "description")},
            annotations=mcp_types.ToolAnnotations(
                read_only_hint=self.effect == "reads", destructive_hint=self.effect == "changes", open_world_hint=False
            ),
        )


class Tools(dict[str, Tool]):
    def add(self, effect: Effect) -> Callable[[Run], Run]:
        """Register a function under its own name and docstring. It takes `api` and `arguments`, and returns JSON."""

        def register(run: Run) -> Run:
            self[run.__name__] = Tool(run, effect)
            return run

        return register
