"""The table of cases: a row of docs/limits.md, its trial, and what that gives at the limit and past it."""

from collections.abc import Callable
from typing import NamedTuple

from bench.limits import cuts, files, memory, rates, reports, requests, waits

KEPT = "as much as the limit"


class Case(NamedTuple):
    row: str
    trial: Callable
    at: object = KEPT
    past: object = KEPT
    margin: float = 0  # time and memory cannot be met exactly, so they are tried this share below and above

    def tries(self, limit):
        """Each amount, with what is expected of it."""
        step = round(limit * self.margin) or limit * self.margin
        amounts = (limit - step, limit + step) if step else (limit, limit + 1)
        return zip(amounts, (limit if wanted is KEPT else wanted for wanted in (self.at, self.past)), strict=True)


CASES = [
    Case("URL and headers", requests.head, 200, 400),
    Case("Body of new work entries, agent events or an MCP call", requests.batch_body, 201, 413),
    Case("Body of new work entries, agent events or an MCP call", requests.events_body, 200, 413),
    Case("Body of new work entries, agent events or an MCP call", requests.mcp_body, 200, 413),
    Case("Body of a GitHub delivery", requests.github_delivery, 204, 413),
    Case("Body of a share page's form", requests.share_form, 200, 413),
    Case("Any other body", requests.other_body, 201, 413),
    Case("An avatar or logo", requests.logo, 200, 400),
    Case("Messages in an MCP batch", requests.mcp_batch, 200, 400),
    Case("Findings or campaigns on a page", requests.page_of_findings, 200, 400),
    Case("Findings in one decision or merge", requests.decision, 200, 400),
    Case("Findings in one decision or merge", requests.merge, 200, 400),
    Case("Slices in a claim", requests.claim, 200, 400),
    Case("Attempts in a heartbeat", requests.heartbeat, 200, 400),
    Case("Webhooks of a workspace", requests.webhooks, 201, 409),
    Case("Characters of a password", requests.password, 200, 400),
    Case("Days on the stats page", requests.stats, 200, 400),
    Case("Entries, reports or messages on a page", requests.page_of_entries, 200, 400),
    Case("Work entries in a batch", requests.batch, 201, 400),
    Case("Projects in a batch", requests.batch_projects, 201, 400),
    Case("Agent events in a request", requests.events, 200, 400),
    Case("Characters of an entry's description", requests.description, 201, 400),
    Case("Characters of an entry's note", requests.note, 201, 400),
    Case("Tags of an entry", requests.tags, 201, 400),
    Case("Agent sessions to link or delete at once", requests.linked_sessions, 201, 400),
    Case("Agent sessions to link or delete at once", requests.deleted_sessions, 200, 400),
    Case("LEDGER", rates.entries, 201, 429),
    Case("EXPORT", rates.exports, 200, 429),
    Case("PING", rates.pings, 202, 429),
    Case("ANONYMOUS", rates.login_requests, 201, 429),
    Case("SIGN_IN", rates.sign_ins, 401, 429),
    Case("SIGN_IN_ANYWHERE", rates.sign_ins_from_anywhere, 401, 429),
    Case("RESET", rates.resets, 200, 429),
    Case("PASSWORD", rates.password_changes, 200, 429),
    Case("APPROVAL", rates.login_codes, 404, 429),
    Case("PASSCODES", rates.passcodes, 401, 429),
    Case("ALL_PASSCODES", rates.passcodes_from_anywhere, 401, 429),
    Case("Processor time of a template", reports.processor_time, 201, 400, margin=0.5),
    Case("Memory of a template, on Linux, besides its data", reports.template_memory, 201, 400, margin=0.3),
    Case("Characters of output", reports.output, 201, 400),
    Case("Characters of a template", reports.template, 201, 400),
    Case("Characters of a report's note", reports.note, 201, 400),
    Case("Workspaces in a report", reports.workspaces, 201, 400),
    Case("Recipients at once", reports.recipients, 201, 400),
    Case("Days in a period", reports.days, 201, 400),
    Case("Work entries in a report, and agent entries", reports.entries, 201, 400),
    Case("Work entries in a report, and agent entries", reports.agent_entries, 201, 400),
    Case("Text of those entries", reports.text_of_entries, 201, 400),
    Case("Findings in a gate's JSON, SARIF or code quality report", cuts.gate),
    Case("Findings in a gate's job summary or comment", cuts.job_summary),
    Case("Findings in a gate's annotations", cuts.annotations),
    Case("Findings in the verdict of `run` and `wait`", cuts.verdict),
    Case("Findings in a webhook's event", cuts.webhook_event),
    Case("Characters of a title in a gate's result or a webhook's event", cuts.gate_title),
    Case("Listed deliveries of a webhook", cuts.deliveries),
    Case("Failed slices in the MCP tool `get_campaign`", cuts.failed_slices),
    Case("Findings in a report", cuts.report_findings),
    Case("Campaigns in a report", cuts.report_campaigns),
    Case("Agent sessions linked to work on a GitHub issue", cuts.issue_sessions),
    Case("Listed repositories of a GitHub installation", cuts.repositories),
    Case("Characters of a path in an imported log", cuts.path),
    Case("Characters of each of a rule's texts in an imported SARIF log", cuts.rule_text),
    Case("Characters of a CSV cell", cuts.cell),
    Case("Bytes of a title or bucket that `q` searches", cuts.searched),
    Case("Characters of a runner's raw output", cuts.raw_output),
    Case("Characters that a tool of the `api` runner answers", cuts.tool_answer),
    Case("Reports that an `inline` model is asked for", cuts.inline_reports),
    Case("For a new connection's request, or for more of a body", waits.request, 200, 0, margin=0.2),
    Case("For a client to go on reading a reply", waits.reader, 200, 0, margin=0.2),
    Case("A body's least average for each second", waits.slow_body, 201, 408, margin=-0.2),
    Case("For a sign of life from the database", waits.silent_database, 200, 503, margin=0.3),
    Case("For a database that is restarting", waits.absent_database, 200, 503, margin=0.2),
    Case("For a server that is away, in `run` and `wait`", waits.outage, 4, 6, margin=0.03),
    Case("For a campaign to end, in one request", waits.campaign),
    Case("For a webhook's answer", waits.webhook, 204, 0, margin=0.2),
    Case("A body counts as large above", memory.large_body, False, True),
    Case("Large bodies on disk, together", memory.on_disk, 201, 503),
    Case("Other bodies, together", memory.in_memory, 201, 503),
    Case("Bodies sent to public routes, together", memory.from_strangers, 401, 503),
    Case("A body that always finds room, such as a heartbeat", memory.with_no_room, 401, 503),
    Case("Memory for a large request, on Linux", memory.empty_objects, 400, 413, margin=0.25),
    Case("A config", files.config, 0, 5),
    Case("Files in one import", files.log_files, 0, 2),
    Case("A source file", files.source_file, 0, 1),
    Case("A runner's output", files.runner_output, 0, 4),
    Case("Reports in a model's answer", files.answer, 0, 4),
    Case("Requests to a model for one slice", files.model_requests, 0, 4),
    Case("A file that the `api` runner's tools open", files.file_for_a_tool, True, False),
    Case("Findings in one export", files.export, 0, 5),
    Case("A file of work entries", files.entry_file, 0, 5),
    Case("Body of a slice's result", requests.result, 200, 413),
    Case("Body of a campaign's plan or an import", requests.plan, 201, 413),
    Case("Body of a campaign's plan or an import", requests.import_request, 201, 413),
    Case("Reports in one import, or in one slice's result", requests.import_reports, 201, 413),
    Case("An imported log or export", files.log_file, 0, 5),
]

LEFT_OUT = {
    "Processor time to turn that output into HTML": "the slowest texts that we know need less, or too much memory",
    "For a server that is away, in `run` and `wait`": "it takes 20 minutes, so ask for it as `outage`",
}
