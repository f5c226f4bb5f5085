"""A coding agent with no key and no shell audits, fixes and retests through MCP."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.journeys.manual import FLAWED, MENDED
from tests.support.servers import PROGRAM

pytestmark = pytest.mark.slow

REFUND = "def refund(order):\n    return order.pay_back()\n"
PLACE = {"path": "shop.py", "line": 2, "quote": "return order.pay_back()"}
REPORT = {"title": "Anyone can refund an order", "severity": "high", "files": [PLACE]}
IN_THE_CHECKOUT = {"review_start", "review_next", "review_show", "review_submit", "retest_finding"}


@asynccontextmanager
async def tools_of(terminal, *flags, cwd=None):
    """Yields the tools' names, and a function that gives a tool's data or the text of its error."""
    arguments = {"args": ["mcp", *flags], "env": terminal.env, "cwd": cwd or terminal.folder}
    async with Client(StdioServerParameters(command=str(PROGRAM), **arguments)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else json.loads(result.content[0].text)

        yield {tool.name for tool in (await client.list_tools()).tools}, call


def test_a_new_user_s_agent_audits_and_retests_from_another_folder(laptop, tmp_path):
    laptop.commit({"shop.py": REFUND, "tool.py": FLAWED})
    path = str(laptop.folder)

    async def work():
        async with tools_of(laptop, "--tools", "audit", cwd=tmp_path) as (names, call):
            assert names >= IN_THE_CHECKOUT | {"list_findings"} and "log_work" not in names
            started = await call("review_start", path=path, model="acme/big")
            assert not started["done"] and "review_next" in started["next"]
            handout = (await call("review_next", campaignId=started["review"]["campaign_id"]))["slice"]
            assert "return order.pay_back()" in handout["prompt"]
            assert (await call("review_show", sliceId=handout["id"]))["slice"] == handout

            refused = await call("review_submit", sliceId=handout["id"], answer={"reports": [REPORT]})
            assert "`reviewed` leaves out 2 of 2 files" in refused
            answer = json.dumps({"reports": [REPORT], "reviewed": ["shop.py", "tool.py"]})
            ended = await call("review_submit", sliceId=handout["id"], answer=answer)
            assert (ended["done"], ended["degraded"]) == (True, False)
            ids = {finding["location"]["path"]: finding["id"] for finding in ended["data"]["severe_findings"]}

            assert (await call("retest_finding", path=path, id=ids["tool.py"]))["verdict"] == "still_present"
            laptop.commit({"shop.py": REFUND.replace("order.pay", "owned(order).pay"), "tool.py": MENDED})
            assert (await call("retest_finding", path=path, id=ids["tool.py"]))["status"] == "fixed"
            assert "owned(order)" in (await call("retest_finding", path=path, id=ids["shop.py"]))["prompt"]
            judged = await call("retest_finding", path=path, id=ids["shop.py"], answer={"verdict": "fixed"})
            assert judged["status"] == "fixed"

    asyncio.run(work())


def test_no_tool_obeys_an_untrusted_config(terminal, project, tmp_path):
    command = f'[[model]]\ncode = "own"\nagent = "scanner"\ncommand = "touch {tmp_path}/ran"\n'
    terminal.write({"a.py": FLAWED, ".thespider/config.toml": f'project = "{project.selector}"\n{command}'})

    async def work():
        async with tools_of(terminal) as (names, call):
            assert names >= IN_THE_CHECKOUT | {"log_work"}
            assert "is not trusted" in await call("review_start")
            assert "is not trusted" in await call("retest_finding", id=1)
            assert "Invalid arguments" in await call("review_start", trust=True)
            assert "is not a folder" in await call("review_start", path="a.py")

    asyncio.run(work())
    assert not (tmp_path / "ran").exists()


def test_over_http_no_tool_reads_a_checkout_and_the_audit_s_can_be_had_alone(project):
    def listed(query):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        reply = project.api.post(
            f"/mcp{query}", json=message, headers={"Accept": "application/json, text/event-stream"}
        )
        return {tool["name"] for tool in reply.json()["result"]["tools"]} if reply.is_success else reply.status_code

    everything, audit = listed(""), listed("?tools=audit")
    assert not everything & IN_THE_CHECKOUT
    assert "list_findings" in audit and "log_work" in everything - audit
    assert listed("?tools=some") == 400
