"""A coding agent empties the queue: by the skill file's commands, and through MCP."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.journeys.manual import FLAWED, MENDED, blocks, paste
from tests.support.servers import PROGRAM

pytestmark = pytest.mark.slow

FLAWS = {"a.py": FLAWED, "b.py": "import sys\n\nexec(sys.argv[2])\n"}
REASON = "Only the operator runs this script"


@pytest.mark.needs("bash", "jq")
def test_the_skills_commands_empty_the_queue(terminal):
    queue, packet, retest, fixed, dismissed, audit = blocks("skills/thespider/SKILL.md")

    def on(finding, block):
        return paste(terminal, block, {"$ID": finding, "$REASON": REASON})

    def verdict():
        paste(terminal, f"set +o pipefail; {audit.strip()} > ~/verdict.json")
        return json.loads((terminal.home / "verdict.json").read_text())

    terminal.commit(FLAWS)
    assert verdict() == {"exitCode": 1, "matched": 2, "degraded": False}
    real, harmless = sorted(paste(terminal, queue).split(), key=lambda finding: "b.py" in on(finding, packet))

    with pytest.raises(AssertionError, match="still present"):
        on(real, retest)
    on(real, fixed)
    on(harmless, dismissed)
    assert verdict()["matched"] == 1, "a fix that was only claimed reopens the finding"

    terminal.commit({"a.py": MENDED})
    on(real, retest)
    on(real, fixed)
    assert verdict() == {"exitCode": 0, "matched": 0, "degraded": False}
    assert paste(terminal, queue) == ""


def test_the_mcp_tools_empty_the_queue(terminal):
    async def work(client):
        async def call(tool, **arguments):
            result = await client.call_tool(tool, {"project": project, **arguments})
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)

        async def queue():
            listed = await call("list_findings", status="actionable")
            return [finding["id"] for finding in listed["data"]["findings"]]

        project = client.instructions.rpartition("This folder's project is ")[2].removesuffix(".")
        packets = {finding: str(await call("get_packet", id=finding)) for finding in await queue()}
        real, harmless = sorted(packets, key=lambda finding: "b.py" in packets[finding])
        assert "eval(sys.argv[1])" in packets[real]

        commit = terminal.commit({"a.py": MENDED})
        await call("triage_finding", id=real, status="fixed", commits=[commit], spentMinutes=5)
        await call("triage_finding", id=harmless, status="false_positive", reason=REASON)
        campaign = terminal("run", "--json").json["campaign"]["id"]
        assert commit in str(await call("get_campaign", id=campaign))
        assert await queue() == []
        return real, commit

    async def connected():
        program = StdioServerParameters(command=str(PROGRAM), args=["mcp"], env=terminal.env, cwd=terminal.folder)
        async with Client(program) as client:
            return await work(client)

    terminal.commit(FLAWS)
    terminal("run", expect=1)
    real, commit = asyncio.run(connected())
    assert commit in str(terminal("findings", "show", real, "--json").json["fixes"])
    assert terminal("entries", "stats", "--json").json["stats"]["totalMinutes"] == 5
