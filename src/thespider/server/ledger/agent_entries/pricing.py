"""What tokens cost at list prices, for usage that came with no cost."""

import functools

from thespider.schemas.prices import list_price
from thespider.schemas.reports import Usage

# A long prompt pays higher rates, from thresholds that are multiples of this. Looking up each response is slow.
_STEP = 8000


def price_of(model: str | None, fresh: int, output: int, written: int, read: int, *, summed: bool) -> float | None:
    """None for an unknown model. `summed` tokens come from many responses, so their number says nothing of length."""
    steps = 1 if summed else min(max(1, -(-(fresh + written + read) // _STEP)), 500)
    rates = _rates(model, steps * _STEP) if model else None
    if rates is None:
        return None
    return round(fresh * rates[0] + output * rates[1] + written * rates[2] + read * rates[3], 9)


@functools.lru_cache(4096)
def _rates(model: str, prompt: int) -> tuple[float, float, float, float] | None:
    """Dollars a token: uncached input, output, cache writes, cache reads."""
    usages = (
        Usage(input_tokens=prompt, output_tokens=0),
        Usage(input_tokens=prompt, output_tokens=prompt),
        Usage(input_tokens=0, output_tokens=0, cache_write_tokens=prompt),
        Usage(input_tokens=0, output_tokens=0, cache_read_tokens=prompt),
    )
    prices = [price / prompt for usage in usages if (price := list_price(model, usage)) is not None]
    return (prices[0], prices[1] - prices[0], prices[2], prices[3]) if prices else None
