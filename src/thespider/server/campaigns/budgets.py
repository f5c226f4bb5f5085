"""Holding claims to the campaign's budget and the workspace's monthly one."""

import time
from datetime import datetime

import msgspec

from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_column, fetch_value
from thespider.server.errors import conflict

# Summing a month's attempts under a lock would make all claims take turns. So far from a limit, a process that has
# summed may grant this share of what is left, for a moment, without summing again.
ALLOWANCE_SHARE = 0.02
ALLOWANCE_SECONDS = 1
_USD_DIGITS = 9  # beyond these, a sum of floats is noise

_THIS_MONTH = "workspace_id = $1 AND started_at >= date_trunc('month', now(), 'UTC')"
# Not while a paid slice runs: it may cost less than it reserved.
_FAIL_UNAFFORDABLE = """
UPDATE slices SET status = 'matching', failure = 'budget', message = $2, final = true
WHERE id IN (SELECT id FROM slices WHERE root_id = $1 AND status IN ('pending', 'retryable') AND estimate_usd > 0
             FOR NO KEY UPDATE SKIP LOCKED)
  AND NOT EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding AND status = 'running' AND estimate_usd > 0)
RETURNING id"""


class ClaimableCampaign(msgspec.Struct):
    """A campaign that has slices to offer."""

    id: int
    workspace_id: str
    project_id: int
    budget_usd: float | None
    monthly_budget_usd: float | None
    archived_at: datetime | None  # of its project


class OfferedSlice(msgspec.Struct):
    id: int
    estimate_usd: float


class _Budget(msgspec.Struct, frozen=True):
    name: str
    usd: float
    condition: str  # on the attempts that count
    owner: int | str  # its argument

    @property
    def spent_message(self) -> str:
        return f"{self.name} of ${self.usd:.2f} is spent"


class _Allowance(msgspec.Struct):
    usd: float
    expires_at: float


_allowances: dict[_Budget, _Allowance] = {}


async def select_affordable(db: Db, campaign: ClaimableCampaign, offered: list[OfferedSlice]) -> list[int]:
    """Return the slices that may be leased. A claim reserves its estimate, and is granted while any budget is left."""
    cost = sum(offer.estimate_usd for offer in offered)
    tight_budgets = []
    for budget in _list_budgets(campaign):
        if cost and not await _draw_on_allowance(db, budget, cost):
            tight_budgets.append(budget)
    if not tight_budgets:
        return [offer.id for offer in offered]
    tightest, remaining = await _lock_and_find_tightest(db, campaign.workspace_id, tight_budgets)
    if remaining <= 0:
        failed_ids = await fetch_column(db, int, _FAIL_UNAFFORDABLE, campaign.id, tightest.spent_message)
        if failed_ids:
            await wake_matcher(db)
    granted_ids = []
    for offer in offered:
        if remaining > 0 or not offer.estimate_usd:
            granted_ids.append(offer.id)
            remaining -= offer.estimate_usd
    return granted_ids


async def require_monthly_budget(db: Db, workspace_id: str) -> None:
    """Refuse a paid call outside any slice once the month's budget is spent.

    Reserve the call's estimate in the same transaction.
    """
    usd = await fetch_value(db, float | None, "SELECT monthly_budget_usd FROM workspaces WHERE id = $1", workspace_id)
    if usd is None:
        return
    budget, remaining = await _lock_and_find_tightest(db, workspace_id, [_make_monthly_budget(workspace_id, usd)])
    if remaining <= 0:
        raise conflict(budget.spent_message, "budget_spent")


async def get_monthly_spend(db: Db, workspace_id: str) -> float:
    """Sum what counts against the workspace's monthly budget, in all its projects, deleted ones too."""
    return round(await _sum_charges(db, _THIS_MONTH, workspace_id), _USD_DIGITS)


async def _sum_charges(db: Db, condition: str, owner: int | str) -> float:
    total = await fetch_value(db, float | None, f"SELECT sum(charged_usd) FROM attempts WHERE {condition}", owner)
    return float(total or 0)


async def _get_remaining(db: Db, budget: _Budget) -> float:
    return round(budget.usd - await _sum_charges(db, budget.condition, budget.owner), _USD_DIGITS)


def _make_monthly_budget(workspace_id: str, usd: float) -> _Budget:
    return _Budget("the workspace's monthly budget", usd, _THIS_MONTH, workspace_id)


def _list_budgets(campaign: ClaimableCampaign) -> list[_Budget]:
    budgets = []
    if campaign.budget_usd is not None:
        budgets.append(_Budget("the budget", campaign.budget_usd, "root_id = $1", campaign.id))
    if campaign.monthly_budget_usd is not None:
        budgets.append(_make_monthly_budget(campaign.workspace_id, campaign.monthly_budget_usd))
    return budgets


async def _lock_and_find_tightest(db: Db, workspace_id: str, budgets: list[_Budget]) -> tuple[_Budget, float]:
    """Return the budget of which least is left, and how much that is."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext($1), 1)", workspace_id)
    remaining = {budget: await _get_remaining(db, budget) for budget in budgets}
    tightest = min(budgets, key=lambda budget: remaining[budget])
    return tightest, remaining[tightest]


async def _draw_on_allowance(db: Db, budget: _Budget, cost: float) -> bool:
    """Take the cost from this process's allowance under the budget, and return whether that covered it."""
    now = time.monotonic()
    expired = [other for other, allowance in _allowances.items() if allowance.expires_at < now]
    for other in expired:
        del _allowances[other]
    allowance = _allowances.get(budget)
    if allowance is None or allowance.usd < cost:
        allowance = _Allowance(ALLOWANCE_SHARE * await _get_remaining(db, budget), now + ALLOWANCE_SECONDS)
        _allowances[budget] = allowance
    is_covered = allowance.usd >= cost
    allowance.usd -= cost
    return is_covered
