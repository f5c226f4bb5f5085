"""Holding claims to the campaign's budget and the workspace's monthly one."""

import time
from typing import NamedTuple

import asyncpg

from thespider.server.campaigns.submissions import wake_matcher
from thespider.server.db.pool import Db
from thespider.server.errors import conflict

# Summing a month's attempts under a lock would make all claims take turns. So far from a limit, a process that has
# summed may grant this share of what is left, for a moment, without summing again.
ALLOWANCE_SHARE = 0.02
ALLOWANCE_SECONDS = 1


_THIS_MONTH = "workspace_id = $1 AND started_at >= date_trunc('month', now(), 'UTC')"


class Budget(NamedTuple):
    name: str
    usd: float
    condition: str  # on the attempts that count
    owner: int | str

    async def left(self, db: Db) -> float:
        return round(self.usd - await _charged(db, self.condition, self.owner), 9)


_allowances: dict[Budget, tuple[float, float]] = {}  # dollars, and until when


async def affordable(db: Db, campaign: asyncpg.Record, offered: list[asyncpg.Record]) -> list[int]:
    """A claim reserves its estimate, and is granted while any budget is left."""
    cost = sum(part["estimate_usd"] for part in offered)
    tight = [budget for budget in _budgets(campaign) if cost and not await _allows(db, budget, cost)]
    if not tight:
        return [part["id"] for part in offered]
    left, message = await _lock_and_sum(db, campaign["workspace_id"], tight)
    if left <= 0:
        await _fail_unaffordable(db, campaign["id"], message)
    granted = []
    for part in offered:
        if left > 0 or not part["estimate_usd"]:
            granted.append(part["id"])
            left -= part["estimate_usd"]
    return granted


async def require_monthly_budget(db: Db, workspace_id: str) -> None:
    """For a paid call outside any slice. Reserve its estimate in the same transaction."""
    usd = await db.fetchval("SELECT monthly_budget_usd FROM workspaces WHERE id = $1", workspace_id)
    if usd is not None:
        left, message = await _lock_and_sum(db, workspace_id, [_monthly(workspace_id, usd)])
        if left <= 0:
            raise conflict(message, "budget_spent")


async def get_monthly_spend(db: Db, workspace_id: str) -> float:
    """Sums what counts against the workspace's monthly budget, in all its projects, deleted ones too."""
    return round(await _charged(db, _THIS_MONTH, workspace_id), 9)


async def _charged(db: Db, condition: str, owner: int | str) -> float:
    return float(await db.fetchval(f"SELECT sum(charged_usd) FROM attempts WHERE {condition}", owner) or 0)


def _monthly(workspace_id: str, usd: float) -> Budget:
    return Budget("the workspace's monthly budget", usd, _THIS_MONTH, workspace_id)


def _budgets(campaign: asyncpg.Record) -> list[Budget]:
    own = Budget("the budget", campaign["budget_usd"], "root_id = $1", campaign["id"])
    both = own, _monthly(campaign["workspace_id"], campaign["monthly_budget_usd"])
    return [budget for budget in both if budget.usd is not None]


async def _lock_and_sum(db: Db, workspace_id: str, budgets: list[Budget]) -> tuple[float, str]:
    """What is left under the tightest, with what to say once it is spent."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext($1), 1)", workspace_id)
    left, tightest = min([(await budget.left(db), budget) for budget in budgets])
    return left, f"{tightest.name} of ${tightest.usd:.2f} is spent"


async def _allows(db: Db, budget: Budget, cost: float) -> bool:
    now = time.monotonic()
    for expired in [other for other, (_, until) in _allowances.items() if until < now]:
        del _allowances[expired]
    allowance, until = _allowances.get(budget, (0, 0))
    if allowance < cost:
        allowance, until = ALLOWANCE_SHARE * await budget.left(db), now + ALLOWANCE_SECONDS
    _allowances[budget] = allowance - cost, until
    return allowance >= cost


async def _fail_unaffordable(db: Db, root_id: int, message: str) -> None:
    """Not while a paid slice runs: it may cost less than it reserved."""
    failed = await db.fetch(
        """UPDATE slices SET status = 'matching', failure = 'budget', message = $2, final = true
           WHERE id IN (SELECT id FROM slices
                        WHERE root_id = $1 AND status IN ('pending', 'retryable') AND estimate_usd > 0
                        FOR NO KEY UPDATE SKIP LOCKED)
             AND NOT EXISTS (SELECT FROM slices
                             WHERE root_id = $1 AND outstanding AND status = 'running' AND estimate_usd > 0)
           RETURNING id""",
        *(root_id, message),
    )
    if failed:
        await wake_matcher(db)
