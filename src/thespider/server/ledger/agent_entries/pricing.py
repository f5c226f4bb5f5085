"""What tokens cost at list prices, for usage that came with no cost."""

import functools
import math

import msgspec

from thespider.schemas.prices import list_price
from thespider.schemas.reports import Usage

COST_DIGITS = 9

# A long prompt pays higher rates, from thresholds that are multiples of this step. Looking up each response is slow,
# so a prompt's length is rounded up to a step, whose rates are cached.
_STEP_TOKENS = 8000
_MAX_STEPS = 500


class _Rates(msgspec.Struct, frozen=True):
    """Dollars for one token."""

    input: float  # uncached
    output: float
    cache_write: float
    cache_read: float


def price_tokens(
    model: str | None, *, input_tokens: int, output_tokens: int, cache_writes: int, cache_reads: int, summed: bool
) -> float | None:
    """Return the tokens' list price in dollars, or None for an unknown model.

    `summed` tokens come from many responses, so their number says nothing of a prompt's length.
    """
    if not model:
        return None
    steps = 1
    if not summed:
        prompt_tokens = input_tokens + cache_writes + cache_reads
        steps = min(max(1, math.ceil(prompt_tokens / _STEP_TOKENS)), _MAX_STEPS)
    rates = _look_up_rates(model, steps * _STEP_TOKENS)
    if rates is None:
        return None
    dollars = (
        input_tokens * rates.input
        + output_tokens * rates.output
        + cache_writes * rates.cache_write
        + cache_reads * rates.cache_read
    )
    return round(dollars, COST_DIGITS)


@functools.lru_cache(4096)
def _look_up_rates(model: str, prompt_tokens: int) -> _Rates | None:
    usages = (
        Usage(input_tokens=prompt_tokens, output_tokens=0),
        Usage(input_tokens=prompt_tokens, output_tokens=prompt_tokens),  # the output's rate depends on the prompt
        Usage(input_tokens=0, output_tokens=0, cache_write_tokens=prompt_tokens),
        Usage(input_tokens=0, output_tokens=0, cache_read_tokens=prompt_tokens),
    )
    rates = []
    for usage in usages:
        price = list_price(model, usage)
        if price is None:
            return None
        rates.append(price / prompt_tokens)
    input_rate, input_and_output_rate, cache_write_rate, cache_read_rate = rates
    return _Rates(input_rate, input_and_output_rate - input_rate, cache_write_rate, cache_read_rate)
