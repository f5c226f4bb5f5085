"""A paid call of a model outside any slice: a verify, retest or fix."""

from dataclasses import dataclass
from typing import Literal

from thespider.schemas.options import Options
from thespider.schemas.reports import Dollars, Id, Name

CallTask = Literal["verify", "retest", "fix"]


@dataclass(slots=True, kw_only=True)
class NewCall(Options):
    task: CallTask
    model_code: Name
    worker: Name
    estimate_usd: Dollars  # it stands where the cost stays unknown
    campaign_id: Id | None = None  # whose usage it joins


@dataclass(slots=True, kw_only=True)
class BegunCall:
    attempt_id: int
    allowance_usd: float | None = None  # the most that the workspace's monthly budget lets it spend
