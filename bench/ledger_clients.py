"""The ledger's commands, `thespider mcp` and the usage hook."""

import json
import os
import time
from dataclasses import replace
from functools import partial

from bench.harness import Floor, Outcome

ENTRIES, RESPONSES = 20_000, 5_000


def measure(bench):
    workspace = bench.server.workspace()
    project, terminal = workspace.project(), bench.terminal(workspace.owner)
    workspace.member(projects=[project])
    # Most of these take one short request, so one run of each says enough.
    command = partial(bench.command, terminal, once=True)
    _entries(bench, command, terminal, project)
    _reports(bench, command, workspace)
    _stdio(bench, terminal, project)
    _hook(bench, command, terminal)
    for line in ("workspaces list", "projects list", "projects create other", f"workspaces use {workspace.slug}"):
        command(" ".join(line.split()[:2]), *line.split()[2:])
    bench.command(bench.terminal(bench.server.user(admin=True)), "workspaces create", "another", once=True)


def _sheet(project, word):
    rows = (f"2026-{1 + n % 12:02}-{1 + n % 28:02},{project.slug},{1 + n % 90},{word} {n}\n" for n in range(ENTRIES))
    return "date,project,minutes,description\n" + "".join(rows)


def _entries(bench, command, terminal, project):
    terminal.write({"work.csv": (sheet := _sheet(project, "Task"))})
    command("entries import", "work.csv", label=f"{ENTRIES:,}", floor=Floor(python=True, commit=True), sent=len(sheet))
    stored = Floor(python=True, sql=f"SELECT * FROM work_entries WHERE project_uid = '{project.uid}'")
    command("entries export", label=f"{ENTRIES:,}", floor=stored)
    command("log", "Work", "--project", project.slug, "--duration", "5")
    for line in ("entries list", "entries stats", "entries tags", "search task"):
        command(line)
    [entry] = bench.server.sql("SELECT id FROM work_entries WHERE project_uid = %s LIMIT 1", project.uid)
    for line in ("entries view", "entries edit --duration 10", "entries delete -y"):
        command(line, entry["id"])


def _reports(bench, command, workspace):
    june = ("--template", "monthly", "--from", "2026-06-01", "--to", "2026-06-30")
    command("report preview", *june)
    command("report create", *june)
    report = bench.last.output.decode().strip()
    for line in ("report list", "report templates"):
        command(line)
    for line in ("edit --note Corrected", "view", "recipients", "send --self", "sends", "share", "shares"):
        command(f"report {line}", report)
    command("report comment", report, "Thanks")
    command("report react", report, "+1")
    command("report discussion", report)
    [share] = bench.send(workspace.owner, "GET", f"/api/v1/reports/{report}/shares").json
    command("report unshare -y", share["id"])
    [delivery] = bench.send(workspace.owner, "GET", "/api/v1/inbox?folder=inbox").json
    for line in ("list", "counts", "read-all"):
        command(f"inbox {line}")
    for line in ("view", "unread", "read", "flag --star"):
        command(f"inbox {line}", delivery["id"])
    command("report delete -y", report)


def ask_mcp(process, method, **parameters):
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
    print(message, file=process.stdin, flush=True)
    reply = process.stdout.readline()
    assert not json.loads(reply)["result"].get("isError"), reply
    return Outcome(reply.encode(), len(message))


def greet_mcp(process):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    outcome = ask_mcp(process, "initialize", **client)
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin, flush=True)
    return outcome


def _stdio(bench, terminal, project):
    bench.timed_commands.add("mcp")
    with terminal.start("mcp", stdin=-1) as process:
        ask = partial(ask_mcp, process)
        bench.time("thespider mcp, until it answers", lambda: greet_mcp(process), Floor(python=True), once=True)
        bench.time("thespider mcp, a call", lambda: ask("tools/call", name="list_workspaces"), Floor(sql="SELECT 1"))
        sheet = _sheet(project, "Imported")
        terminal.write({"more.csv": sheet})
        given = {"file": "more.csv", "workspace": project.workspace.slug}
        bench.timed_tools.add("import_work_entries")
        bench.time(
            f"MCP import_work_entries, {ENTRIES:,}",
            lambda: replace(ask("tools/call", name="import_work_entries", arguments=given), sent=len(sheet)),
            Floor(commit=True),
            once=True,
        )


def _hook(bench, command, terminal):
    command("hook install claude")
    transcript = terminal.folder / "session.jsonl"
    payload = json.dumps({"session_id": "s", "transcript_path": str(transcript), "cwd": str(terminal.folder)}).encode()
    for responses, label in ((RESPONSES, f"{RESPONSES:,} responses in 50 MB"), (1, "the next turn")):
        with transcript.open("a") as file:
            for _ in range(responses):
                message = {"id": os.urandom(8).hex(), "content": "x" * 10_000, "usage": {"output_tokens": 9}}
                row = {"type": "assistant", "timestamp": "2026-06-01T09:00:00Z"}
                print(json.dumps(row | {"message": message | {"stop_reason": "end_turn"}}), file=file)
        command("hook capture claude", label=label, input=payload, sent=10_000 * responses)
    command("hook status --json")
    assert bench.last.json["hooks"][0]["sent"] == RESPONSES + 1
    script = [terminal.home / "thespider/hook/thespider-capture", "claude"]
    bench.time(
        "The hook, as the agent waits for it",
        lambda: bench.launch(script, terminal, input=payload),
        Floor(python=True),
        once=True,
    )
    time.sleep(1)  # for its background process to end
    command("hook uninstall claude")
