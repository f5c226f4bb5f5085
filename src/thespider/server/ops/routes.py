"""Prometheus metrics."""

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response

from thespider.server.http.access import USERS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.project_access import accessible_projects
from thespider.server.settings import are_metrics_shared

router = Router(documented=False)

_QUEUE = """
SELECT s.model_code, count(*) FILTER (WHERE c.detached AND s.status IN ('pending', 'retryable')) AS claimable,
       count(*) FILTER (WHERE s.status = 'running') AS running,
       count(*) FILTER (WHERE s.status = 'matching') AS matching
FROM slices s JOIN campaigns c ON c.id = s.root_id WHERE s.outstanding AND s.project_id = ANY ($1) GROUP BY 1
"""
_SPEND = """
SELECT model_code, sum(charged_usd) AS charged FROM attempts
WHERE workspace_id = ANY ($2) AND started_at >= date_trunc('month', now(), 'UTC')
  AND (project_id = ANY ($1) OR workspace_id = ANY ($3))
GROUP BY 1
"""


class _Figures(list[GaugeMetricFamily]):
    def by_model(self, name: str, meaning: str, values: dict[str, float]) -> None:
        self.append(GaugeMetricFamily(f"thespider_{name}", meaning, labels=["model"]))
        for model, value in values.items():
            self[-1].add_metric([model], value)

    def collect(self) -> list[GaugeMetricFamily]:
        return self


@router.get("/metrics", Access("read", kinds=USERS | {"worker"}))
async def metrics(request: Request) -> Response:
    """The queue and spend of the projects that the caller can reach; for an instance admin, requests too."""
    project_ids = [project["id"] for project in await accessible_projects(request.db, request.caller)]
    queue = await request.db.fetch(_QUEUE, project_ids)
    whole_workspaces = request.caller.administered if request.caller.project_ids is None else []  # deleted projects too
    spend = await request.db.fetch(_SPEND, project_ids, list(request.caller.workspaces), whole_workspaces)
    figures = _Figures()
    for column, meaning in (
        ("claimable", "Slices that wait for a daemon."),
        ("running", "Slices that a worker holds."),
        ("matching", "Slices whose reports wait to be matched."),
    ):
        figures.by_model(f"{column}_slices", meaning, {model["model_code"]: model[column] for model in queue})
    figures.by_model("month_charged_usd", "Spend in this UTC month.", {model[0]: model[1] for model in spend})
    text = generate_latest(figures)
    if request.caller.is_admin and request.caller.kind in USERS:
        several = are_metrics_shared()
        text += generate_latest(MultiProcessCollector(None) if several else REGISTRY)  # type: ignore[no-untyped-call]
    return Response(text, media_type=CONTENT_TYPE_LATEST)
