"""Holding claims and calls to the campaign's budget and the workspace's monthly one."""

import time
from datetime import datetime

import msgspec

from thespider.schemas.allowances import SHARES, Balance, PastCosts, rounded
from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all, fetch_column, fetch_one, fetch_value
from thespider.server.errors import conflict

# Claims take turns under a lock, so they cannot each sum a month's attempts. A process keeps the sum of the old ones,
# which have ended, for this long.
SUBTOTAL_SECONDS = 5

_THIS_MONTH = "workspace_id = $1 AND started_at >= date_trunc('month', now(), 'UTC')"
# A call has no lease, so one whose command was killed stops holding its allowance after a while.
_IS_RUNNING = """(ended_at IS NULL AND failure IS NULL
                  AND (slice_id IS NOT NULL OR started_at > now() - interval '1 hour'))"""
_SUMS = f"""
SELECT coalesce(sum(charged_usd) FILTER (WHERE NOT {_IS_RUNNING}), 0) AS spent_usd,
       coalesce(sum(coalesce(allowance_usd, charged_usd)) FILTER (WHERE {_IS_RUNNING}), 0) AS held_usd
FROM attempts WHERE {{}} AND id > $2"""
_SUBTOTAL = f"""
SELECT coalesce(max(id), 0) AS last_id, coalesce(sum(charged_usd), 0) AS spent_usd FROM attempts
WHERE {_THIS_MONTH}
  AND (id < (SELECT min(id) FROM attempts WHERE {_THIS_MONTH} AND {_IS_RUNNING})) IS NOT FALSE"""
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

    @property
    def is_monthly(self) -> bool:
        return self.condition == _THIS_MONTH


class _Sums(msgspec.Struct):
    spent_usd: float
    held_usd: float


class _ModelCosts(PastCosts, frozen=True):
    model_code: str = ""


class _Subtotal(msgspec.Struct, frozen=True):
    last_id: int
    spent_usd: float
    expires_at: float = 0


_subtotals: dict[_Budget, _Subtotal] = {}


async def grant_allowances(db: Db, campaign: ClaimableCampaign, offered: list[OfferedSlice]) -> Allowances:
    """Return the slices that may be leased now. Those that no budget will ever cover are failed."""
    budgets = _list_budgets(campaign)
    granted: Allowances = {offer.id: None for offer in offered if not (budgets and offer.estimate_usd)}
    paid = [offer for offer in offered if offer.id not in granted]
    if not paid:
        return granted
    past = {costs.model_code: costs for costs in await fetch_all(db, _ModelCosts, _PAST_COSTS, campaign.id)}
    sharers = await fetch_value(db, int, _COUNT_WAITING, campaign.id, SHARES + len(paid))
    balances = await _lock_balances(db, campaign.workspace_id, budgets)
    for offer in paid:
        costs = past.get(offer.model_code, PastCosts())
        if short := next((one for one in balances if not one.can_afford(offer.estimate_usd, costs)), None):
            if offer is paid[0]:  # or one has just been granted
                await _fail_unaffordable(db, campaign.id, short, past)
            break
        # Other campaigns share the month's budget, so none gets all of it for being its own last slice.
        shares = [
            balance.allowance(offer.estimate_usd, costs, max(sharers, 2) if budget.is_monthly else sharers)
            for budget, balance in zip(budgets, balances, strict=True)
        ]
        if None in shares:
            break
        granted[offer.id] = allowance = min(share for share in shares if share is not None)
        balances = [balance.holding(allowance) for balance in balances]
        sharers -= 1
    return granted


async def grant_call_allowance(db: Db, workspace_id: str, estimate_usd: float) -> float | None:
    """Return what the monthly budget, if any, lets a call outside any slice spend. Store it in this transaction."""
    usd = await fetch_value(db, float | None, "SELECT monthly_budget_usd FROM workspaces WHERE id = $1", workspace_id)
    if usd is None:
        return None
    [balance] = await _lock_balances(db, workspace_id, [_make_monthly_budget(workspace_id, usd)])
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


async def _lock_balances(db: Db, workspace_id: str, budgets: list[_Budget]) -> list[Balance]:
    """Return the budgets' balances. No other attempt of the workspace gets an allowance until this transaction ends."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext($1), 1)", workspace_id)
    return [await _get_balance(db, budget) for budget in budgets]


async def _get_balance(db: Db, budget: _Budget) -> Balance:
    old = await _get_subtotal(db, budget) if budget.is_monthly else _Subtotal(0, 0)
    new = await fetch_one(db, _Sums, _SUMS.format(budget.condition), budget.owner, old.last_id)
    return Balance(budget.name, budget.usd, old.spent_usd + new.spent_usd, new.held_usd)


async def _get_subtotal(db: Db, budget: _Budget) -> _Subtotal:
    """Return what the attempts before the oldest running one have spent."""
    now = time.monotonic()
    for expired in [other for other, subtotal in _subtotals.items() if subtotal.expires_at < now]:
        del _subtotals[expired]
    if subtotal := _subtotals.get(budget):
        return subtotal
    row = await fetch_one(db, _Subtotal, _SUBTOTAL, budget.owner)
    subtotal = msgspec.structs.replace(row, expires_at=time.monotonic() + SUBTOTAL_SECONDS)
    _subtotals[budget] = subtotal
    return subtotal
