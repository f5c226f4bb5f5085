"""Field types that work entries, agent entries and reports share."""

from typing import Annotated

from pydantic import Field

from thespider.server.validation import length

Id = Annotated[str, Field(min_length=1)]


Ids = Annotated[list[Id], Field(max_length=50)]


SessionId = Annotated[str, length(1, 200)]


Limit = Annotated[int, Field(ge=1, le=200)]


Offset = Annotated[int, Field(ge=0, lt=2**63)]
