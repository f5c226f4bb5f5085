"""A report's draft, made from the little that someone says about it.

`wishes` has any of `templateId`, `name`, `note` and the filters' keys, each as the API spells it.
"""

from thespider.client.errors import Failure
from thespider.client.ledger import Record, Rest, at

_OPTIONAL = ("projectIds", "userIds", "allUsers", "tags")


def preview_report(rest: Rest, wishes: Record) -> Record:
    preview: Record = rest.call("POST", at("reports/preview"), _first_draft(_template(rest, wishes), wishes))
    return preview


def create_report(rest: Rest, wishes: Record) -> Record:
    """The template suggests a name or note that is missing."""
    template = _template(rest, wishes)
    draft = _first_draft(template, wishes)
    if "name" not in draft or "note" not in draft:
        preview = rest.call("POST", at("reports/preview"), draft)
        draft = {"name": preview["suggestedName"] or template["name"], "note": preview["suggestedNote"]} | draft
    report: Record = rest.call("POST", at("reports"), draft)
    return report


def revise_report(rest: Rest, report: Record, wishes: Record) -> Record:
    """The next version, in which whatever the wishes leave out stays."""
    kept = {name: report[name] for name in ("templateId", "name", "filters")} | {"note": report["note"] or ""}
    revised: Record = rest.call("PATCH", at("reports/{}", report["id"]), _overlaid(kept, wishes))
    return revised


def _template(rest: Rest, wishes: Record) -> Record:
    try:
        template: Record = rest.call("GET", at("report-templates/{}", wishes["templateId"]))
    except Failure as failure:
        if failure.http_status != 404:
            raise
        known = ", ".join(one["id"] for one in rest.call("GET", at("report-templates")) if one["enabled"])
        raise Failure(f"no template {wishes['templateId']!r}; choose from {known}", "not_found", 404) from failure
    return template


def _first_draft(template: Record, wishes: Record) -> Record:
    return _overlaid({"filters": {"workspaceIds": [], "dateRange": template["defaultDateRange"] or "today"}}, wishes)


def _overlaid(draft: Record, wishes: Record) -> Record:
    filters = draft["filters"]
    if wishes.get("workspaceIds", filters["workspaceIds"]) != filters["workspaceIds"]:
        filters = filters | {"projectIds": []}  # they were the old workspace's
    if "userIds" in wishes or "allUsers" in wishes:
        filters = filters | {"userIds": [], "allUsers": False}  # either replaces the other
    filters = filters | {name: wishes[name] for name in ("workspaceIds", "dateRange", *_OPTIONAL) if name in wishes}
    texts = {name: wishes[name] for name in ("templateId", "name", "note") if name in wishes}
    filters = {name: value for name, value in filters.items() if value or name not in _OPTIONAL}
    return draft | texts | {"filters": filters}
