"""The filters that the timeline and the stats keep in their URLs."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from thespider.schemas.ledger import Preset
from thespider.server.caller import Caller
from thespider.server.ledger.days import get_zone, today
from thespider.server.reports.periods import resolve_preset
from thespider.server.validation import Date


class LedgerFilters(BaseModel):
    project: str | None = None
    period: Preset | Literal["custom"] | None = None
    first: Date | None = Field(None, alias="from")
    to: Date | None = None

    def days(self, caller: Caller) -> tuple[date | None, date | None]:
        if self.period in (None, "custom"):
            return self.first, self.to
        period = resolve_preset(self.period, today(get_zone(caller)))
        return period.first, period.last
