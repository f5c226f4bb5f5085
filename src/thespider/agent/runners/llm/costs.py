"""What a model's tokens cost, and what a review should cost."""

import functools

from thespider.client.config import Model
from thespider.schemas.prices import list_price
from thespider.schemas.reports import Usage

# Estimates rest on these assumptions, not on measurements.
_BYTES_PER_TOKEN = 3.5
_FRAME_TOKENS = 700  # what a runner adds to a prompt: the answer format and its tools
_ANSWER_TOKENS = 1500
_TOKENS_READ_PER_REQUEST = 3000
_TOKENS_WRITTEN_PER_REQUEST = 400
_CACHED_SHARE = 0.1  # of the input price
_UNKNOWN_RATES = (3.0, 15.0)  # so that a model without a price still uses up a budget
_LEAST_ESTIMATE = 0.0001


def cost_usd(model: Model, usage: Usage) -> float | None:
    """Price the usage by the config's prices, else as the runner stated, else at list price."""
    input_rate = model.input_usd_per_million
    output_rate = model.output_usd_per_million
    if input_rate is None or output_rate is None or usage.input_tokens is None or usage.output_tokens is None:
        return list_price(model.code, usage) if usage.cost_usd is None else usage.cost_usd
    read = usage.input_tokens + (usage.cache_write_tokens or 0) + (usage.cache_read_tokens or 0)
    return (read * input_rate + usage.output_tokens * output_rate) / 1e6


def counted_usd(model: Model, usage: Usage) -> float:
    """Return what the usage counts against a budget: its cost, or for a model without a price, an assumed one."""
    cost = cost_usd(model, usage)
    if cost is not None:
        return cost
    input_rate, output_rate = _UNKNOWN_RATES
    read = (usage.input_tokens or 0) + (usage.cache_write_tokens or 0) + (usage.cache_read_tokens or 0) * _CACHED_SHARE
    return (read * input_rate + (usage.output_tokens or 0) * output_rate) / 1e6


@functools.cache
def rates(model: Model) -> tuple[float, float] | None:
    """Return the dollars for a million tokens in, and for a million out."""
    reading = cost_usd(model, Usage(input_tokens=1000, output_tokens=0))
    writing = cost_usd(model, Usage(input_tokens=0, output_tokens=1000))
    return None if reading is None or writing is None else (reading * 1000, writing * 1000)


def estimate_usd(model: Model, size: int, requests: int) -> float:
    """Estimate the cost of answering a prompt of so many bytes in so many requests.

    Each further request reads a little more, and sends all that came before again, from the cache.
    """
    input_rate, output_rate = rates(model) or _UNKNOWN_RATES
    further = requests - 1
    read = _FRAME_TOKENS + size / _BYTES_PER_TOKEN + further * _TOKENS_READ_PER_REQUEST
    written = _ANSWER_TOKENS + further * _TOKENS_WRITTEN_PER_REQUEST
    return max((read * (1 + further * _CACHED_SHARE) * input_rate + written * output_rate) / 1e6, _LEAST_ESTIMATE)


def total(*usages: Usage) -> Usage:
    """Add up the usages. A count is unknown if none gave it. The cost is unknown if any is."""
    costs = [usage.cost_usd for usage in usages]
    return Usage(
        input_tokens=_sum_known([usage.input_tokens for usage in usages]),
        output_tokens=_sum_known([usage.output_tokens for usage in usages]),
        cache_read_tokens=_sum_known([usage.cache_read_tokens for usage in usages]),
        cache_write_tokens=_sum_known([usage.cache_write_tokens for usage in usages]),
        cost_usd=None if None in costs or not costs else sum(cost for cost in costs if cost),
    )


def _sum_known(counts: list[int | None]) -> int | None:
    if all(count is None for count in counts):
        return None
    return sum(count for count in counts if count)
