"""Amounts of money as people read them."""

UNKNOWN = "unknown"
DEFAULT_BUDGET_USD = 20  # of one audit, or of one command that calls models
_HALF_A_CENT = 0.005


def format_usd(amount: float | None, is_partial: bool = False) -> str:
    """Write dollars so that neither an unknown nor a small amount passes for nothing.

    A partial amount leaves out costs that are unknown, and gets a `+`.
    """
    if amount is None or (is_partial and amount < _HALF_A_CENT):
        return UNKNOWN
    if 0 < amount < _HALF_A_CENT:
        return "<$0.01"
    return f"${amount:,.2f}+" if is_partial else f"${amount:,.2f}"
