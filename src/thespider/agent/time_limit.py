"""A command's clock, and the reasons for which its work stops."""

import math
import time
from typing import Literal

import msgspec

StopReason = Literal["terminal", "timeout", "interrupted"]


class TimeLimit(msgspec.Struct, frozen=True):
    """So many seconds from `started`, a reading of `time.monotonic`. 0 is no limit."""

    seconds: float = 0
    started: float = msgspec.field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        return self.started + self.seconds if self.seconds else math.inf

    def remaining(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def elapsed(self) -> float:
        return time.monotonic() - self.started
