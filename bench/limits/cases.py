"""The table of cases: a row of docs/limits.md, its trial, and what that gives at the limit and past it.

A row belongs here if it guards memory, money or an account, and the tests do not reach it or cannot afford to.
"""

from collections.abc import Callable
from typing import NamedTuple

from bench.limits import files, memory, rates, reports, requests, waits


class Case(NamedTuple):
    row: str
    trial: Callable
    at: object
    past: object
    margin: float = 0  # time and memory cannot be met exactly, so they are tried this share below and above

    def tries(self, limit):
        """Gives each amount to try, with what is expected of it."""
        if not self.margin:
            return [(limit, self.at), (limit + 1, self.past)]
        step = round(limit * self.margin)
        return [(limit - step, self.at), (limit + step, self.past)]


CASES = [
    Case("Messages in an MCP batch", requests.mcp_batch, 200, 400),
    Case("Webhooks of a workspace", requests.webhooks, 201, 409),
    Case("PING", rates.pings, 202, 429),
    Case("ANONYMOUS", rates.login_requests, 201, 429),
    Case("SIGN_IN_ANYWHERE", rates.sign_ins_from_anywhere, 401, 429),
    Case("PASSWORD", rates.password_changes, 200, 429),
    Case("APPROVAL", rates.login_codes, 404, 429),
    Case("ALL_PASSCODES", rates.passcodes_from_anywhere, 401, 429),
    Case("Days in a period", reports.days, 201, 400),
    Case("Work entries in a report, and agent entries", reports.entries, 201, 400),
    Case("Work entries in a report, and agent entries", reports.agent_entries, 201, 400),
    Case("Text of those entries", reports.text_of_entries, 201, 400),
    Case("For a webhook's answer", waits.webhook, 204, 0, margin=0.2),
    Case("Large bodies on disk, together", memory.on_disk, 201, 503),
    Case("Other bodies, together", memory.in_memory, 201, 503),
    Case("Bodies sent to public routes, together", memory.from_strangers, 401, 503),
    Case("A body that always finds room, such as a heartbeat", memory.with_no_room, 401, 503),
    Case("Memory for a large request, on Linux", memory.empty_objects, 400, 413, margin=0.25),
    Case("A config", files.config, 0, 5),
    Case("A runner's output", files.runner_output, 0, 4),
    Case("Reports in a model's answer", files.answer, 0, 4),
    Case("Requests to a model for one slice", files.model_requests, 0, 4),
    Case("A file that the `api` runner's tools open", files.file_for_a_tool, True, False),
    Case("A file of work entries", files.entry_file, 0, 5),
    Case("Body of a slice's result", requests.result, 200, 413),
    Case("Body of a campaign's plan or an import", requests.plan, 201, 413),
    Case("Body of a campaign's plan or an import", requests.import_request, 201, 413),
    Case("Reports in one import, or in one slice's result", requests.import_reports, 201, 413),
    Case("An imported log or export", files.log_file, 0, 5),
]
