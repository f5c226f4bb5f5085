"""Charts of where the time and the tokens went."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from fastapi import Query
from starlette.responses import Response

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
from thespider.server.web.ledger.filters import Narrowing
from thespider.server.web.ledger.format import words_for
from thespider.server.web.ledger.names import names_of
from thespider.server.web.pages import page, page_router

router = page_router("/workspaces/{workspace_id}")

_MAX_DAYS = 3 * 366
_MAX_DAILY_BARS = 62


@router.get("/stats", COOKIE)
async def show_stats(request: Request, workspace_id: str, query: Annotated[Narrowing, Query()]) -> Response:
    db, caller = request.db, request.caller
    first, last = query.days(caller)
    last = last or today(get_zone(caller))
    first = first or date.fromordinal(max(last.toordinal() - 29, 1))
    if not 0 <= (last - first).days < _MAX_DAYS:
        raise bad_request("The first day must come before the last, by three years at most").about("from")
    wanted: dict[str, Any] = {"workspaceId": workspace_id, "projectId": query.project, "first": first, "to": last}
    work, agents = await compute_work_stats(db, filter_work_entries(caller, WorkFilter.model_construct(**wanted))), None
    if (await are_agents_on(request))["enabled"]:
        agents = await compute_agent_stats(db, caller, AgentPeriod.model_construct(**wanted))
    step = 1 if (last - first).days < _MAX_DAILY_BARS else 7
    starts = [first + offset * DAY for offset in range(0, (last - first).days + 1, step)]

    def summed(days: Sequence[Any], figure: str, unit: int = 1) -> list[float]:
        totals = [0.0] * len(starts)
        for day in days:
            totals[(day["date"] - first).days // step] += day[figure] / unit
        return totals

    labels, agent_days = [f"{day:%b} {day.day}" for day in starts], agents["byDate"] if agents else []
    hours = {"people": summed(work["byDate"], "minutes", 60), "agents": summed(agent_days, "minutes", 60)}
    ids = [each["userId"] for each in work["byUser"]]
    ids += [each["agentId"] for each in agents["byAgent"]] if agents else []
    return await page(
        request,
        "ledger/stats.html",
        **words_for(caller),
        query=query,
        first=first,
        last=last,
        work=work,
        agents=agents,
        names=await names_of(db, ids),
        unit="day" if step == 1 else "week",
        time_chart=charts.bars("Hours of people and agents", labels, hours, lambda value: f"{round(value, 2):g}h", 200),
        cost_chart=charts.bars("Cost of agents", labels, {"spent": summed(agent_days, "costUsd")}, dollars),
    )
