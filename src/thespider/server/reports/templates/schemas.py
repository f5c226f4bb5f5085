"""Requests about templates."""

from typing import Annotated

from thespider.schemas.ledger import Preset
from thespider.server.reports.schemas import LongText
from thespider.server.validation import OMITTED, Body, Bool, Title, length

LiquidBody = Annotated[str, length(1, 50_000)]
Description = Annotated[str, length(0, 1000)]
NameTemplate = Annotated[str, length(0, 2000)]


class NewTemplate(Body):
    name: Title
    body: LiquidBody
    description: Description = OMITTED
    name_template: NameTemplate = OMITTED
    note_template: LongText = OMITTED
    default_date_range: Preset | None = None


class TemplateChange(Body):
    name: Title = OMITTED
    body: LiquidBody = OMITTED
    description: Description | None = None
    name_template: NameTemplate | None = None
    note_template: LongText | None = None
    default_date_range: Preset | None = None


class TemplateState(Body):
    enabled: Bool
