"""Holding claims and calls to the campaign's budget and the workspace's monthly one."""

import time
from datetime import datetime

import msgspec

from thespider.schemas.allowances import SHARES, Balance, PastCosts, ample_allowance, rounded
from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_value
from thespider.server.errors import conflict

# Summing a month's attempts under a lock would make all claims take turns. So far from a limit, a process that has
# summed may grant this share of what is left, for a moment, without summing again.
CREDIT_SHARE = 0.05
CREDIT_SECONDS = 1

_THIS_MONTH = "workspace_id = $1 AND started_at >= date_trunc('month', now(), 'UTC')"
# A call has no lease, so one whose command was killed stops holding its allowance after a while.
_SUMS = """
SELECT coalesce(sum(charged_usd) FILTER (WHERE NOT is_running), 0) AS spent_usd,
       coalesce(sum(coalesce(allowance_usd, charged_usd)) FILTER (WHERE is_running), 0) AS held_usd
FROM (SELECT charged_usd, allowance_usd, ended_at IS NULL AND failure IS NULL
             AND (slice_id IS NOT NULL OR started_at > now() - interval '1 hour') AS is_running
      FROM attempts WHERE {}) counted"""
_PAST_COSTS = """
SELECT model_code, sum(estimate_usd) AS estimated_usd, sum(cost_usd) AS paid_usd, max(cost_usd) AS dearest_usd
FROM attempts WHERE root_id = $1 AND stored AND slice_id IS NOT NULL AND cost_usd IS NOT NULL
  AND (failure IS NULL OR failure = 'invalid_output')
GROUP BY model_code"""
_WAITING = "root_id = $1 AND status IN ('pending', 'retryable') AND estimate_usd > 0"
_COUNT_WAITING = f"SELECT count(*) FROM (SELECT FROM slices WHERE {_WAITING} LIMIT $2) waiting"
# Not while a paid slice runs: what it costs may correct the estimates.
_IDLE_WAITING = f"""
SELECT id, model_code, estimate_usd FROM slices WHERE {_WAITING}
  AND NOT EXISTS (SELECT FROM slices WHERE root_id = $1 AND outstanding AND status = 'running' AND estimate_usd > 0)
FOR NO KEY UPDATE SKIP LOCKED"""
_FAIL = """
UPDATE slices SET status = 'matching', failure = 'budget', message = $2, final = true WHERE id = ANY ($1)
RETURNING id"""

Allowances = dict[int, float | None]  # by slice; None where no budget applies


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
    model_code: str
    estimate_usd: float


class _Budget(msgspec.Struct, frozen=True):
    name: str
    usd: float
    condition: str  # on the attempts that count
    owner: int | str  # its argument


class _Sums(msgspec.Struct):
    spent_usd: float
    held_usd: float


class _ModelCosts(PastCosts, frozen=True):
    model_code: str = ""


class _Credit(msgspec.Struct):
    usd: float
    expires_at: float


_credits: dict[_Budget, _Credit] = {}


async def grant_allowances(db: Db, campaign: ClaimableCampaign, offered: list[OfferedSlice]) -> Allowances:
    """Return the slices that may be leased now. Those that no budget will ever cover are failed."""
    budgets = _list_budgets(campaign)
    paid = [offer for offer in offered if offer.estimate_usd] if budgets else []
    granted: dict[int, float] = {}
    for budget in budgets:
        wanted = {offer.id: granted.get(offer.id, ample_allowance(offer.estimate_usd)) for offer in paid}
        if not paid or await _draw_on_credit(db, budget, sum(wanted.values())):
            granted = wanted
        else:
            granted = await _share_out(db, campaign, budget, paid, most_usd=granted)
            paid = [offer for offer in paid if offer.id in granted]
    return {offer.id: None for offer in offered if not (budgets and offer.estimate_usd)} | granted


async def grant_call_allowance(db: Db, workspace_id: str, estimate_usd: float) -> float | None:
    """Return what the monthly budget, if any, lets a call outside any slice spend. Store it in this transaction."""
    usd = await fetch_value(db, float | None, "SELECT monthly_budget_usd FROM workspaces WHERE id = $1", workspace_id)
    if usd is None:
        return None
    balance = await _lock_balance(db, workspace_id, _make_monthly_budget(workspace_id, usd))
    if not balance.can_afford(estimate_usd, PastCosts()):
        raise conflict(balance.refusal, "budget_spent")
    allowance = balance.allowance(estimate_usd, PastCosts(), SHARES)
    if allowance is None:
        raise conflict(f"running attempts hold the rest of {balance.name}; ask again soon", "budget_held")
    return allowance


async def get_monthly_spend(db: Db, workspace_id: str) -> float:
    """Sum what counts against the workspace's monthly budget, in all its projects, deleted ones too."""
    query = f"SELECT coalesce(sum(charged_usd), 0) FROM attempts WHERE {_THIS_MONTH}"
    return rounded(await fetch_value(db, float, query, workspace_id))


async def _share_out(
    db: Db, campaign: ClaimableCampaign, budget: _Budget, offered: list[OfferedSlice], most_usd: dict[int, float]
) -> dict[int, float]:
    """Give allowances in order, until a slice has to wait. `most_usd` has those that another budget gave."""
    past = {costs.model_code: costs for costs in await fetch_all(db, _ModelCosts, _PAST_COSTS, campaign.id)}
    waiting = await fetch_value(db, int, _COUNT_WAITING, campaign.id, SHARES + len(offered))
    balance = await _lock_balance(db, campaign.workspace_id, budget)
    granted: dict[int, float] = {}
    for offer in offered:
        costs = past.get(offer.model_code, PastCosts())
        allowance = balance.allowance(offer.estimate_usd, costs, waiting - len(granted))
        if allowance is not None:
            if budget.condition == _THIS_MONTH:  # which other campaigns share
                allowance = min(allowance, most_usd.get(offer.id, ample_allowance(offer.estimate_usd)))
            granted[offer.id] = allowance
            balance = balance.holding(allowance)
        elif granted or balance.can_afford(offer.estimate_usd, costs):
            break
        else:
            await _fail_unaffordable(db, campaign.id, balance, past)
    _renew_credit(budget, balance)
    return granted


async def _fail_unaffordable(db: Db, root_id: int, balance: Balance, past: dict[str, _ModelCosts]) -> None:
    slice_ids = [
        waiting.id
        for waiting in await fetch_all(db, OfferedSlice, _IDLE_WAITING, root_id)
        if not balance.can_afford(waiting.estimate_usd, past.get(waiting.model_code, PastCosts()))
    ]
    if slice_ids and await fetch_column(db, int, _FAIL, slice_ids, balance.refusal):
        await wake_matcher(db)


def _make_monthly_budget(workspace_id: str, usd: float) -> _Budget:
    return _Budget("the workspace's monthly budget", usd, _THIS_MONTH, workspace_id)


def _list_budgets(campaign: ClaimableCampaign) -> list[_Budget]:
    budgets = []
    if campaign.budget_usd is not None:
        budgets.append(_Budget("the budget", campaign.budget_usd, "root_id = $1", campaign.id))
    if campaign.monthly_budget_usd is not None:
        budgets.append(_make_monthly_budget(campaign.workspace_id, campaign.monthly_budget_usd))
    return budgets


async def _lock_balance(db: Db, workspace_id: str, budget: _Budget) -> Balance:
    await db.execute("SELECT pg_advisory_xact_lock(hashtext($1), 1)", workspace_id)
    return await _get_balance(db, budget)


async def _get_balance(db: Db, budget: _Budget) -> Balance:
    sums = await fetch_one(db, _Sums, _SUMS.format(budget.condition), budget.owner)
    return Balance(budget.name, budget.usd, sums.spent_usd, sums.held_usd)


def _renew_credit(budget: _Budget, balance: Balance) -> None:
    free_usd = balance.left_usd - balance.held_usd
    _credits[budget] = _Credit(CREDIT_SHARE * free_usd, time.monotonic() + CREDIT_SECONDS)


async def _draw_on_credit(db: Db, budget: _Budget, usd: float) -> bool:
    """Take the amount from this process's credit under the budget, if that covers it."""
    now = time.monotonic()
    for expired in [other for other, credit in _credits.items() if credit.expires_at < now]:
        del _credits[expired]
    credit = _credits.get(budget)
    if credit is None or credit.usd < usd:
        return False
    credit.usd -= usd
    return True
