"""Amounts of money as people read them."""

UNKNOWN = "unknown"


def format_usd(amount: float | None, is_partial: bool = False) -> str:
    """Writes dollars so that neither an unknown nor a small amount passes for nothing.

    A partial amount leaves out costs that are unknown, and gets a `+`.
    """
    if amount is None or (is_partial and amount < 0.005):
        return UNKNOWN
    if 0 < amount < 0.005:
        return "<$0.01"
    return f"${amount:,.2f}+" if is_partial else f"${amount:,.2f}"
