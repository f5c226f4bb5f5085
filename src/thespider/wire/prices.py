"""List prices of tokens, from the table that ships in genai-prices. Nothing is fetched."""

from thespider.wire.reports import Usage


def list_price(code: str, usage: Usage) -> float | None:
    """Dollars for a model named `provider/name` or `name`. None if the model or a token count is unknown."""
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    import genai_prices

    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=usage.output_tokens,
    )
    provider, name = code.split("/", 1) if "/" in code else (None, code)
    try:
        return float(genai_prices.calc_price(tokens, name, provider_id=provider).total_price)
    except LookupError:
        return None
