"""Times the ledger's commands, MCP calls and the usage hook, against a server of its own.

python -m bench.ledger_clients
"""

import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.servers import Server
from tests.support.terminal import Terminal
from thespider.server.db.cluster import Cluster

ENTRIES, RESPONSES = 20_000, 5_000


def measure(name, action, times=9):
    walls, used = [], resource.getrusage(resource.RUSAGE_CHILDREN)
    for _ in range(times):
        began = time.perf_counter()
        action()
        walls.append(time.perf_counter() - began)
    now = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = (now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime) / times
    print(f"{name:<44}{statistics.median(walls) * 1000:>9.1f} ms{cpu * 1000:>9.0f} ms of the command's CPU")


def commands(run, project):
    rows = (f"2026-{1 + n % 12:02}-{1 + n % 28:02},{project.slug},{1 + n % 90},Task {n}\n" for n in range(ENTRIES))
    run.write({"work.csv": "date,project,minutes,description\n" + "".join(rows)})
    measure("--version", lambda: run("--version"))
    measure(f"entries import, {ENTRIES:,}", lambda: run("entries", "import", "work.csv"), 1)
    measure(f"entries export, {ENTRIES:,}", lambda: run("entries", "export"), 3)
    measure("entries list", lambda: run("entries", "list"))
    measure("log", lambda: run("log", "Work", "--project", project.slug, "--duration", "5"))


def tools(workspace):
    called = {"name": "list_entries", "arguments": {"workspaceId": workspace.id}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": called}

    def call():
        reply = workspace.owner.api.post(
            "/mcp", json=message, headers={"Accept": "application/json, text/event-stream"}
        )
        assert not reply.json()["result"].get("isError")

    measure("/mcp, first call", call, 1)
    measure("/mcp, list_entries of 50", call, 101)


def hook(run):
    run("hook", "install", "claude")
    transcript = run.folder / "session.jsonl"
    payload = json.dumps({"session_id": "s", "transcript_path": str(transcript), "cwd": str(run.folder)})

    def turn(responses):
        with transcript.open("a") as file:
            for _ in range(responses):
                message = {"id": os.urandom(8).hex(), "content": "x" * 10_000, "usage": {"output_tokens": 9}}
                row = {"type": "assistant", "timestamp": "2026-06-01T09:00:00Z"}
                print(json.dumps(row | {"message": message | {"stop_reason": "end_turn"}}), file=file)
        run("hook", "capture", "claude", input=payload)

    measure(f"hook's background, {RESPONSES:,} responses, 50 MB", lambda: turn(RESPONSES), 1)
    measure("hook's background, the next turn", lambda: turn(1))
    assert run("hook", "status", "--json").json["hooks"][0]["sent"] == RESPONSES + 9
    script = [run.home / "thespider/hook/thespider-capture", "claude"]
    measure("hook, as the agent waits for it", lambda: subprocess.run(script, input=payload, text=True, check=True), 5)
    time.sleep(4)  # for those five to end


def main():
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name) / "postgres") as cluster:
        folder = Path(name)
        folder.chmod(0o755)
        server = Server(cluster.url(), folder, THESPIDER_THROTTLE_LEDGER=10**6).start()
        try:
            workspace = server.workspace()
            login = {"THESPIDER_SERVER": server.url, "THESPIDER_TOKEN": workspace.owner.token}
            run = Terminal(folder / "work", folder / "user", **login)
            commands(run, workspace.project())
            tools(workspace)
            hook(run)
        finally:
            server.stop()
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
