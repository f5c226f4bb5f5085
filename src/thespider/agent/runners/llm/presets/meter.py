"""Keeping a coding agent within its allowance, by the usage that it prints as it goes."""

from collections.abc import Callable
from typing import Any

import msgspec

from thespider.agent.runners.llm import costs
from thespider.client.config import Model
from thespider.schemas.reports import Usage


class Request(msgspec.Struct, frozen=True):
    """What an agent's event says of one of its requests. A later event may say more of the same one."""

    id: str
    usage: Usage
    goes_on: bool  # the model asked for a tool, so another request follows


class StreamMeter:
    def __init__(
        self, model: Model, allowance_usd: float | None, read_request: Callable[[dict[str, Any]], Request | None]
    ) -> None:
        self.has_run_out = False
        self._model = model
        self._allowance_usd = allowance_usd
        self._read_request = read_request
        self._costs: dict[str, float] = {}

    @property
    def charge_usd(self) -> float:
        """What the requests have cost, with one more that may be under way and is taken to cost as the last did."""
        return sum(self._costs.values()) + next(reversed(self._costs.values()), 0)

    def see(self, event: dict[str, Any]) -> bool:
        """Count an event, and return whether the agent must be ended now."""
        try:
            request = self._read_request(event)
            if request:
                self._costs[request.id] = max(costs.counted_usd(self._model, request.usage), 0)
        except (LookupError, TypeError, AttributeError, OverflowError):  # reading its reply will name the fault
            return False
        if request and request.goes_on and self._allowance_usd is not None:
            # The next request is on its way before we can end the agent, so that must still fit.
            self.has_run_out |= self.charge_usd + self._costs[request.id] > self._allowance_usd
        return self.has_run_out
