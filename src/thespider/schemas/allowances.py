"""Sharing out a budget. Each attempt holds an allowance while it runs, and those never add up to more than is left."""

import msgspec

from thespider.schemas.money import format_usd

SHARES = 8  # as many attempts as run at once by default
_HEADROOM = 3  # an attempt waits for others to end rather than start with less than this many times its cost
_FIRST_USD = 1.0  # likewise, while nothing is known of what the model really costs; one long answer can cost this much
_AMPLE_USD = 5.0
_AMPLE_HEADROOM = 20
_USD_DIGITS = 9  # beyond these, a sum of floats is noise


def rounded(usd: float) -> float:
    return round(usd, _USD_DIGITS)


class PastCosts(msgspec.Struct, frozen=True):
    """What a model's attempts have cost so far, beside their estimates."""

    estimated_usd: float = 0
    paid_usd: float = 0
    dearest_usd: float = 0

    def including(self, estimate_usd: float, cost_usd: float) -> "PastCosts":
        return PastCosts(self.estimated_usd + estimate_usd, self.paid_usd + cost_usd, max(self.dearest_usd, cost_usd))

    def expected_usd(self, estimate_usd: float) -> float:
        """Correct an estimate by how far off the earlier ones were."""
        if not self.estimated_usd:
            return estimate_usd
        return rounded(min(estimate_usd * self.paid_usd / self.estimated_usd, max(estimate_usd, self.dearest_usd)))


class Balance(msgspec.Struct, frozen=True):
    """One budget, at one moment."""

    name: str
    budget_usd: float
    spent_usd: float = 0
    held_usd: float = 0  # the allowances of the attempts that are running

    @property
    def left_usd(self) -> float:
        return max(rounded(self.budget_usd - self.spent_usd), 0)

    @property
    def refusal(self) -> str:
        state = f"has {format_usd(self.left_usd)} left, which is too little" if self.left_usd else "is spent"
        return f"{self.name} of ${self.budget_usd:.2f} {state}"

    def holding(self, usd: float) -> "Balance":
        return msgspec.structs.replace(self, held_usd=rounded(self.held_usd + usd))

    def can_afford(self, estimate_usd: float, past: PastCosts) -> bool:
        """Whether an attempt could start, at the latest once the others have ended."""
        return self.left_usd > 0 and past.expected_usd(estimate_usd) <= self.left_usd

    def allowance(self, estimate_usd: float, past: PastCosts, sharers: int) -> float | None:
        """Return what an attempt may spend, of `sharers` that want to start. None if it cannot start now."""
        free_usd = rounded(self.left_usd - self.held_usd)
        least_usd = past.dearest_usd if past.estimated_usd else _FIRST_USD
        needed_usd = max(_HEADROOM * past.expected_usd(estimate_usd), least_usd)
        if not self.can_afford(estimate_usd, past) or (self.held_usd and (needed_usd > free_usd or free_usd <= 0)):
            return None
        share_usd = free_usd if sharers <= 1 else min(free_usd / min(sharers, SHARES), _ample_allowance(estimate_usd))
        return rounded(min(max(share_usd, needed_usd), free_usd))


def _ample_allowance(estimate_usd: float) -> float:
    """Return the allowance where a budget is far from its end."""
    return max(_AMPLE_USD, _AMPLE_HEADROOM * estimate_usd)
