"""A host agent's steps, as commands and as MCP tools. The agent is a script that reports one line of each slice."""

import json
import re
from pathlib import Path

from bench.harness import Floor
from bench.ledger_clients import ask_mcp, greet_mcp

FILES = 200
LINE = "    return order.pay_back()"


def _answer(handout):
    paths = re.findall(r'^## "(.+)"$', Path(handout["prompt_file"]).read_text(), re.MULTILINE)
    place = {"path": paths[0], "line": 2, "quote": LINE}
    return {"reviewed": paths, "reports": [{"title": "Anyone can refund", "severity": "high", "files": [place]}]}


def measure(bench):
    workspace = bench.server.workspace()
    terminal = bench.terminal(workspace.owner)
    functions = "".join(f"def refund_{number}(order):\n{LINE}\n\n\n" for number in range(150))
    terminal.commit(
        {f"part_{number % 20}/orders_{number}.py": f"{functions}PART = {number}\n" for number in range(FILES)}
    )
    terminal("init", "--project", workspace.project().selector)
    terminal.commit()

    def command(line, *rest, **options):
        bench.command(terminal, line, *rest, "--json", once=True, **options)
        return bench.last.json

    command("review start", label=f"{FILES} files, with the scanners")
    for label in ("the first", "a later one"):
        handout = command("review next", label=label)["slice"]
        command("review show", handout["id"], "--part=2", label=label)
        command("review submit", handout["id"], label=label, input=json.dumps(_answer(handout)).encode())
    finding_id = terminal("findings", "list", "--json").json["findings"][0]["id"]
    command("review retest", finding_id, label="for its prompt", exits=(4,))

    with terminal.start("mcp", stdin=-1) as process:

        def tool(name, **arguments):
            def call():
                return ask_mcp(process, "tools/call", name=name, arguments=arguments)

            bench.timed_tools.add(name)
            bench.time(f"MCP {name}", call, Floor(commit=True), once=True)
            return json.loads(bench.last.json["result"]["content"][0]["text"])

        greet_mcp(process)
        tool("review_start", fresh=True)
        handout = tool("review_next")["slice"]
        tool("review_show", sliceId=handout["id"], part=2)
        tool("review_submit", sliceId=handout["id"], answer=_answer(handout))
        tool("retest_finding", id=finding_id)
        process.stdin.close()
