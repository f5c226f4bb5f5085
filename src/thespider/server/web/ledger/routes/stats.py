"""Charts of where the time and the tokens went."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from fastapi import Query
from starlette.responses import Response

from thespider.server.caller import Caller
from thespider.server.errors import bad_request
from thespider.server.http.access import COOKIE
from thespider.server.http.request import Request
from thespider.server.instance.routes import are_agents_on
from thespider.server.ledger.agent_entries.schemas import AgentPeriod
from thespider.server.ledger.agent_entries.stats import compute_agent_stats
from thespider.server.ledger.days import DAY, get_zone, today
from thespider.server.ledger.work.queries import filter_work_entries
from thespider.server.ledger.work.schemas import WorkFilter
from thespider.server.ledger.work.stats import compute_work_stats
from thespider.server.web import charts
from thespider.server.web.format import dollars
from thespider.server.web.ledger.filters import LedgerFilters
from thespider.server.web.ledger.format import template_helpers
from thespider.server.web.ledger.queries import load_names
from thespider.server.web.pages import page, page_router

router = page_router("/workspaces/{workspace_id}")

_MAX_DAYS = 3 * 366
_MAX_DAILY_BARS = 62
_DEFAULT_DAYS = 30


class _Bars:
    """The bars of a period's charts: one for each day, or for each week if the period is long."""

    def __init__(self, first: date, last: date) -> None:
        self._first = first
        self._step = 1 if (last - first).days < _MAX_DAILY_BARS else 7
        self.unit = "day" if self._step == 1 else "week"
        starts = [first + offset * DAY for offset in range(0, (last - first).days + 1, self._step)]
        self.labels = [f"{day:%b} {day.day}" for day in starts]

    def totals(self, days: Sequence[Any], figure: str, divisor: int = 1) -> list[float]:
        """Sum one figure of the days' stats for each bar."""
        totals = [0.0] * len(self.labels)
        for day in days:
            totals[(day["date"] - self._first).days // self._step] += day[figure] / divisor
        return totals


def _resolve_period(query: LedgerFilters, caller: Caller) -> tuple[date, date]:
    first, last = query.days(caller)
    last = last or today(get_zone(caller))
    first = first or date.fromordinal(max(last.toordinal() - _DEFAULT_DAYS + 1, 1))
    if not 0 <= (last - first).days < _MAX_DAYS:
        raise bad_request("The first day must come before the last, by three years at most").about("from")
    return first, last


def _format_hours(hours: float) -> str:
    return f"{round(hours, 2):g}h"


@router.get("/stats", COOKIE)
async def show_stats(request: Request, workspace_id: str, query: Annotated[LedgerFilters, Query()]) -> Response:
    db = request.db
    caller = request.caller
    first, last = _resolve_period(query, caller)
    scope: dict[str, Any] = {"workspaceId": workspace_id, "projectId": query.project, "first": first, "to": last}
    work = await compute_work_stats(db, filter_work_entries(caller, WorkFilter.model_construct(**scope)))
    agents = None
    if (await are_agents_on(request))["enabled"]:
        agents = await compute_agent_stats(db, caller, AgentPeriod.model_construct(**scope))
    bars = _Bars(first, last)
    agent_days = agents["byDate"] if agents else []
    hours = {"people": bars.totals(work["byDate"], "minutes", 60), "agents": bars.totals(agent_days, "minutes", 60)}
    cost = {"spent": bars.totals(agent_days, "costUsd")}
    ids = [share["userId"] for share in work["byUser"]]
    if agents:
        ids += [share["agentId"] for share in agents["byAgent"]]
    return await page(
        request,
        "ledger/stats.html",
        **template_helpers(caller),
        query=query,
        first=first,
        last=last,
        work=work,
        agents=agents,
        names=await load_names(db, ids),
        unit=bars.unit,
        time_chart=charts.bars("Hours of people and agents", bars.labels, hours, _format_hours, height=200),
        cost_chart=charts.bars("Cost of agents", bars.labels, cost, dollars),
    )
