"""A report's draft, made from the little that someone says about it."""

from typing import TYPE_CHECKING

from thespider.client.api import Endpoints
from thespider.client.endpoints.reports import Draft, DraftFilters
from thespider.client.errors import Failure

if TYPE_CHECKING:
    from thespider.schemas.ledger_reports import RenderedReport, ReportMeta, ReportPreview, Template


class Wishes(DraftFilters, total=False):
    """What someone says about a report. For a new one, that includes `templateId`."""

    templateId: str
    name: str
    note: str


def preview_report(api: Endpoints, wishes: Wishes) -> "ReportPreview":
    return api.reports.preview(_first_draft(_template(api, wishes["templateId"]), wishes))


def create_report(api: Endpoints, wishes: Wishes, *, allow_double: bool = True) -> "RenderedReport":
    """Save a report. The template suggests a name or note that is missing."""
    template = _template(api, wishes["templateId"])
    draft = _first_draft(template, wishes)
    if "name" not in draft or "note" not in draft:
        preview = api.reports.preview(draft)
        draft.setdefault("name", preview["suggestedName"] or template["name"])
        draft.setdefault("note", preview["suggestedNote"])
    return api.reports.create(draft, allow_double=allow_double)


def revise_report(api: Endpoints, report: "ReportMeta", wishes: Wishes) -> "RenderedReport":
    """Save the next version, in which whatever the wishes leave out stays."""
    kept: Draft = {
        "templateId": report["templateId"],
        "name": report["name"],
        "filters": {**report["filters"]},
        "note": report["note"] or "",
    }
    return api.reports.update(report["id"], _overlaid(kept, wishes))


def _template(api: Endpoints, template_id: str) -> "Template":
    try:
        return api.reports.template(template_id)
    except Failure as failure:
        if failure.http_status != 404:
            raise
        known = ", ".join(template["id"] for template in api.reports.templates() if template["enabled"])
        raise Failure(f"no template {template_id!r}; choose from {known}", "not_found", 404) from failure


def _first_draft(template: "Template", wishes: Wishes) -> Draft:
    filters: DraftFilters = {"workspaceIds": [], "dateRange": template["defaultDateRange"] or "today"}
    return _overlaid({"templateId": wishes["templateId"], "filters": filters}, wishes)


def _overlaid(draft: Draft, wishes: Wishes) -> Draft:
    filters = draft["filters"].copy()
    if wishes.get("workspaceIds", filters["workspaceIds"]) != filters["workspaceIds"]:
        filters["projectIds"] = []  # they were the old workspace's
    if "userIds" in wishes or "allUsers" in wishes:
        filters |= {"userIds": [], "allUsers": False}  # either replaces the other
    for required in ("workspaceIds", "dateRange"):
        if required in wishes:
            filters[required] = wishes[required]
    for optional in ("projectIds", "userIds", "allUsers", "tags"):
        if optional in wishes:
            filters[optional] = wishes[optional]
        if optional in filters and not filters[optional]:
            del filters[optional]
    revised = draft | {"filters": filters}
    for text in ("templateId", "name", "note"):
        if text in wishes:
            revised[text] = wishes[text]
    return revised
