"""Prometheus metrics."""

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.responses import Response

from thespider.server.http.access import USERS, Access
from thespider.server.http.request import Request
from thespider.server.http.router import Router
from thespider.server.ops.queries import count_outstanding_slices, sum_months_spend
from thespider.server.project_access import accessible_projects
from thespider.server.settings import are_metrics_shared

router = Router(documented=False)


class _Gauges:
    """A Prometheus collector of gauges that have one value for each model."""

    def __init__(self) -> None:
        self._families: list[GaugeMetricFamily] = []

    def add(self, name: str, meaning: str, by_model: dict[str, float]) -> None:
        family = GaugeMetricFamily(f"thespider_{name}", meaning, labels=["model"])
        for model, value in by_model.items():
            family.add_metric([model], value)
        self._families.append(family)

    def collect(self) -> list[GaugeMetricFamily]:
        return self._families


@router.get("/metrics", Access("read", kinds=USERS | {"worker"}))
async def metrics(request: Request) -> Response:
    """The queue and spend of the projects that the caller can reach; for an instance admin, requests too."""
    project_ids = [project["id"] for project in await accessible_projects(request.db, request.caller)]
    queues = await count_outstanding_slices(request.db, project_ids)
    spends = await sum_months_spend(request.db, request.caller, project_ids)
    gauges = _Gauges()
    gauges.add("claimable_slices", "Slices that wait for a daemon.", {row.model_code: row.claimable for row in queues})
    gauges.add("running_slices", "Slices that a worker holds.", {row.model_code: row.running for row in queues})
    gauges.add(
        "matching_slices", "Slices whose reports wait to be matched.", {row.model_code: row.matching for row in queues}
    )
    gauges.add("month_charged_usd", "Spend in this UTC month.", {row.model_code: row.charged for row in spends})
    text = generate_latest(gauges)
    if request.caller.is_admin and request.caller.kind in USERS:
        several = are_metrics_shared()
        text += generate_latest(MultiProcessCollector(None) if several else REGISTRY)  # type: ignore[no-untyped-call]
    return Response(text, media_type=CONTENT_TYPE_LATEST)
