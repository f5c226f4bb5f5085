"""List prices of tokens, from the table that ships in genai-prices. Nothing is fetched."""

import functools

from thespider.schemas.reports import Usage

_SAMPLE_TOKENS = 1000


def list_price(code: str, usage: Usage) -> float | None:
    """Price the usage of a model named `provider/name` or `name`. None if the model or a token count is unknown."""
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    rates = _rates(code)
    if not rates:
        return None
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0)
    return round(sum(count * rate for count, rate in zip(counts, rates, strict=True)), 10)


@functools.lru_cache(maxsize=1024)
def _rates(code: str) -> list[float] | None:
    """Return the dollars for one input, output, cache-read and cache-write token.

    They are those of a small request: counts are sums over many requests, so they say nothing of a long-context tier.
    """
    import genai_prices

    samples = (
        genai_prices.Usage(input_tokens=_SAMPLE_TOKENS),
        genai_prices.Usage(output_tokens=_SAMPLE_TOKENS),
        genai_prices.Usage(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS),
        genai_prices.Usage(input_tokens=_SAMPLE_TOKENS, cache_write_tokens=_SAMPLE_TOKENS),
    )
    provider, name = code.split("/", 1) if "/" in code else (None, code)
    try:
        prices = [genai_prices.calc_price(sample, name, provider_id=provider) for sample in samples]
    except LookupError:
        return None
    return [float((price.input_price + price.output_price) / _SAMPLE_TOKENS) for price in prices]
