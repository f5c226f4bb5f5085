"""The manual's limits are the code's."""

import importlib
import re
from pathlib import Path

import thespider
from thespider.server.app import endpoints, openapi
from thespider.server.http.bodies import FOR_STRANGERS, IN_MEMORY, ON_DISK

PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text()
UNITS = {"": 1, " s": 1, " KiB": 1 << 10, " MiB": 1 << 20}
STATED = {
    what: int(number.replace(",", "")) * UNITS[unit]
    for what, number, unit in re.findall(r"^\| ([^|;]+)[^|]* \| ([\d,]+)( \w+)? \|$", PAGE, re.MULTILINE)
}
CONSTANTS = {
    "An imported log or export": "formats.imports.MAX_IMPORT_BYTES",
    "Files in one import": "cli.commands.import_.MAX_FILES",
    "Reports in one import, or in one slice's result": "wire.claims.MAX_REPORTS",
    "Findings in one export": "wire.findings.EXPORT_LIMIT",
    "A file of work entries": "formats.entry_files.MAX_BYTES",
    "A config": "client.config.MAX_CONFIG_BYTES",
    "A source file": "agent.skips.MAX_FILE_BYTES",
    "A runner's output": "agent.runners.process.MAX_OUTPUT",
    "Reports in a model's answer": "agent.runners.reviews.MAX_REPORTS",
    "URL and headers": "server.http.connections.MAX_HEAD",
    "Projects in a batch": "server.ledger.batches.MAX_PROJECTS",
    "A body counts as large above": "server.http.apart.LARGE",
    "Memory for a large request, on Linux": "server.http.apart.MAX_MEMORY",
    "Processor time of a template": "server.reporting.renderer.LIQUID_SECONDS",
    "Memory of a template, on Linux, besides its data": "server.reporting.renderer._MEMORY",
    "Characters of output": "server.reporting.renderer.MAX_OUTPUT",
    "Days in a period": "server.reporting.report_wire.MAX_DAYS",
    "Work entries in a report, and agent entries": "server.reporting.ledger_facts.MAX_ENTRIES",
    "Text of those entries": "server.reporting.ledger_facts.MAX_TEXT",
    "For a new connection's request, or for more of a body": "server.http.connections.PATIENCE",
    "For a client to go on reading a reply": "server.http.connections.READER_PATIENCE",
    "For a sign of life from the database": "server.db.watchdog.SILENT_SECONDS",
    "For a database that is restarting": "server.db.pool.RECONNECT_SECONDS",
    "For a server that is away, in `run` and `wait`": "cli.verdict.LONGEST_OUTAGE",
}


def constant(name):
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(f"thespider.{module}"), attribute)


def body_limit(part):
    return max(one.access.max_body for one in endpoints() if part in one.path)


def test_each_stated_size_is_the_one_in_force():
    schemas = openapi()["components"]["schemas"]
    listing = openapi()["paths"]["/v1/projects/{project_id}/findings"]["get"]["parameters"]
    assert {what: constant(name) for what, name in CONSTANTS.items()} | {
        "Body of a campaign's plan or an import": body_limit("/imports"),
        "Body of a slice's result": body_limit("/result"),
        "Body of new work entries, agent events or an MCP call": body_limit("/agent-events"),
        "Body of a GitHub delivery": body_limit("/github/webhook"),
        "Body of a share page's form": body_limit("/share/"),
        "Any other body, and an avatar or logo": body_limit("/claims"),
        "Work entries in a batch": schemas["Batch"]["properties"]["entries"]["maxItems"],
        "Agent events in a request": schemas["SessionEvents"]["properties"]["events"]["maxItems"],
        "Findings on a page": next(one["schema"]["maximum"] for one in listing if one["name"] == "limit"),
        "Large bodies on disk, together": ON_DISK.size,
        "Other bodies, together": IN_MEMORY.size,
        "Bodies sent to public routes, together": FOR_STRANGERS.size,
    } == STATED


def test_no_route_has_a_body_limit_that_is_not_stated():
    assert {one.access.max_body for one in endpoints()} == {
        size for what, size in STATED.items() if re.match(r"Body of|Any other", what)
    }


def test_each_throttle_is_stated():
    source = "".join(file.read_text() for file in Path(thespider.__file__).parent.rglob("*.py"))
    declared = re.findall(r'Throttle\("(\w+)", (\d+)(?:, (\d+))?\)', source)
    in_force = {name.upper(): f"{count} in {int(seconds or 60) // 60} min" for name, count, seconds in declared}
    assert dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", PAGE, re.MULTILINE)) == in_force
