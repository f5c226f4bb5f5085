"""Rendering a draft."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from thespider.schemas.ledger_reports import Template
from thespider.server.caller import Caller
from thespider.server.db.pool import Db, rows
from thespider.server.errors import bad_request, forbidden
from thespider.server.http.request import Request
from thespider.server.ledger.days import get_zone
from thespider.server.reports.data.audit_queries import pick_audits
from thespider.server.reports.data.authors import fetch_authors
from thespider.server.reports.data.hidden_projects import count_hidden_projects
from thespider.server.reports.data.ledger_queries import pick_agent_work, pick_work
from thespider.server.reports.languages import choose_locale
from thespider.server.reports.periods import Period, resolve_preset
from thespider.server.reports.rendering.front_matter import Verbatim, format_front_matter
from thespider.server.reports.rendering.pool import run_task
from thespider.server.reports.rendering.tasks import Facts, Render, RenderError
from thespider.server.reports.schemas import MAX_NOTE, Filters, Preview, UnnamedDraft
from thespider.server.reports.templates.queries import fetch_template

MAX_WORKSPACES = 100

_MARKUP = re.compile(r"\{[{%](?:(?![}%]\}).)*", re.DOTALL)
_AUDIT_NAMES = re.compile(r"\b(?:findings|campaigns|coverage)\b")


@dataclass(frozen=True)
class Rendered:
    draft: UnnamedDraft
    template: Template
    period: Period
    given: dict[str, Any]  # the template's variables, but for the entries and findings
    output: str
    total_minutes: int
    entry_count: int
    covers_deleted_project: bool

    def ids(self, variable: str) -> list[str]:
        return [named["id"] for named in self.given[variable]]

    @property
    def filters(self) -> dict[str, Any]:
        """As they were sent, with the days resolved."""
        sent = self.draft.filters.model_dump(by_alias=True, exclude_unset=True, exclude={"date_range"})
        return sent | {"dateRange": {"from": str(self.period.first), "to": str(self.period.last)}}

    def markdown(self, version: int) -> str:
        period, filters = self.period, self.filters
        header = {
            "name": self.draft.name,
            "version": version,
            "templateId": self.template["id"],
            "period": {"from": Verbatim(period.first), "to": Verbatim(period.last), "preset": period.preset},
            "filters": {"workspaceIds": filters["workspaceIds"]}
            | {name: filters[name] for name in ("projectIds", "userIds", "allUsers", "tags") if filters.get(name)},
            "totalMinutes": self.total_minutes,
            "timezone": self.given["timezone"],
            "generatedAt": Verbatim(self.given["generated_at"]),
        }
        return format_front_matter(header) + self.output


def joined_workspaces(caller: Caller) -> set[str]:
    """Being an instance admin is not enough to report on a workspace."""
    return {workspace_id for workspace_id, membership in caller.workspaces.items() if membership.role}


async def render_draft(request: Request, draft: UnnamedDraft) -> Rendered:
    """Commits the call's transaction."""
    db, caller, filters = request.db, request.caller, draft.filters
    workspace_ids = _scope(caller, filters.workspace_ids)
    chosen = await fetch_template(db, draft.template_id)
    if not chosen["enabled"]:
        raise bad_request(f"The template {chosen['name']} is disabled")
    now, days = datetime.now(UTC), filters.date_range
    today = now.astimezone(get_zone(caller)).date()
    period = resolve_preset(days, today) if isinstance(days, str) else Period(days.first, days.to)
    given: dict[str, Any] = {
        "report": {"name": draft.name, "note": draft.kept_note},
        "user": {"name": caller.name},
        "period": {"from": str(period.first), "to": str(period.last), "preset": period.preset, "label": period.label},
        "timezone": caller.timezone or "UTC",
        "locale": choose_locale(request.headers.get("accept-language")),
        "generated_at": now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "generated_date": str(today),
    }
    work = await pick_work(db, caller, workspace_ids, filters, period)
    agent_work = await pick_agent_work(db, caller, workspace_ids, filters, period)
    project_uids, findings = {*work.project_uids, *agent_work.project_uids}, "[]"
    has_audits = any(map(_AUDIT_NAMES.search, _MARKUP.findall(chosen["body"])))
    hidden = await count_hidden_projects(db, caller, workspace_ids, filters, project_uids, has_audits=has_audits)
    given["totals"] = {"hidden_projects": hidden}
    if has_audits:
        audits = await pick_audits(request, workspace_ids, filters.project_ids, period)
        given |= {"campaigns": audits.campaigns, "coverage": audits.coverage}
        given["totals"] |= audits.totals
        project_uids, findings = project_uids | audits.project_uids, audits.findings_json
    given |= await _named(db, workspace_ids, [*project_uids], work.user_ids + agent_work.user_ids, agent_work.agent_ids)
    async with request.released():
        try:
            output = await run_task(Render(chosen["body"], Facts(given, work.json, agent_work.json, findings)))
        except RenderError as error:
            raise bad_request(f"The template {chosen['name']} cannot be rendered: {error}") from error
    return Rendered(draft, chosen, period, given, output, work.minutes, work.count, work.lacks_project)


def _scope(caller: Caller, named: list[str]) -> list[str]:
    joined = joined_workspaces(caller)
    if not joined.issuperset(named):
        raise forbidden("You can report only on a workspace that you have joined")
    if not named and not 1 <= len(joined) <= MAX_WORKSPACES:
        raise bad_request(f"A report covers 1 to {MAX_WORKSPACES} workspaces, and you have joined {len(joined)}")
    return named or sorted(joined)


async def _named(
    db: Db, workspace_ids: list[str], project_uids: list[str], user_ids: list[str], agent_ids: list[str]
) -> dict[str, Any]:
    found = await db.fetch(
        """SELECT ARRAY(SELECT json_build_object('id', id, 'slug', slug, 'name', name)
                        FROM workspaces WHERE id = ANY ($1) ORDER BY created_at) AS workspaces,
                  ARRAY(SELECT json_build_object('id', uid, 'slug', slug, 'name', name, 'workspace_id', workspace_id)
                        FROM projects WHERE workspace_id = ANY ($1) AND uid = ANY ($2) ORDER BY id) AS projects,
                  ARRAY(SELECT json_build_object('id', id, 'name', name)
                        FROM users WHERE id = ANY ($3) ORDER BY number) AS users,
                  ARRAY(SELECT json_build_object('id', id, 'name', name, 'type', type)
                        FROM agents WHERE id = ANY ($4) ORDER BY created_at) AS agents""",
        *(workspace_ids, project_uids, user_ids, agent_ids),
    )
    return dict(rows(found)[0])


async def preview_draft(request: Request, draft: UnnamedDraft) -> Preview:
    rendered = await render_draft(request, draft)
    workspace_ids, filters = rendered.ids("workspaces"), draft.filters
    user_ids = await _chosen_user_ids(request, workspace_ids, filters)
    named = await _named(request.db, workspace_ids, filters.project_ids or [], user_ids, [])
    emptied = {"report": {"name": "", "note": None}, "campaigns": [], "coverage": [], "totals": {}}
    facts = Facts(rendered.given | named | emptied)
    await request.end(commit=True)
    return {
        "content": rendered.markdown(1),
        "totalMinutes": rendered.total_minutes,
        "entryCount": rendered.entry_count,
        "projectCount": len(rendered.ids("projects")),
        "suggestedName": await _suggestion(rendered.template["nameTemplate"], facts, 100),
        "suggestedNote": await _suggestion(rendered.template["noteTemplate"], facts, MAX_NOTE),
    }


async def _chosen_user_ids(request: Request, workspace_ids: list[str], filters: Filters) -> list[str]:
    """Lists those whom the filters ask for, as far as the caller knows them from these workspaces."""
    if not (filters.user_ids or filters.all_users):
        return []
    known = [author["userId"] for author in await fetch_authors(request.db, request.caller, workspace_ids)]
    return [user_id for user_id in known if user_id in filters.user_ids] if filters.user_ids else known


async def _suggestion(source: str | None, facts: Facts, longest: int) -> str:
    """Plain text, since it goes into a form and is escaped when a report shows it."""
    try:
        text = await run_task(Render(source, facts, escaping=False)) if source else ""
    except RenderError:
        return ""
    return text.strip().encode("utf-16-le")[: longest * 2].decode("utf-16-le", "ignore")
