"""A traced flow, from the scanner to each place where people read it."""

import json

from playwright.sync_api import expect

from tests.support.browser import IN_BROWSER

pytestmark = IN_BROWSER

FILES = {
    "app.ts": "import { byName } from './store';\napp.get('/', (req, res) => {\n"
    "  const name = req.query.name; // <img src=x>\n  byName(name);\n});\n",
    "store.ts": "export function byName(name: string) {\n"
    "  return pool.query(`SELECT * FROM t WHERE n = '${name}'`);\n}\n",
}
STEPS = [
    ("app.ts", 3, "Request data enters"),
    ("app.ts", 4, "It is passed to `byName`"),
    ("store.ts", 1, "`byName` takes it as `name`"),
    ("store.ts", 2, "It is used here"),
]


def test_the_page_the_terminal_the_packet_and_sarif_show_each_step(project, terminal, visit):
    terminal.configure(project)
    terminal.commit(FILES)
    terminal("run", expect=1)
    [finding] = terminal("findings", "list", "--json").json["findings"]

    page = visit(project.workspace.owner, f"/projects/{project.id}/findings?finding={finding['id']}")
    rows = page.locator(".flow > li")
    expect(rows).to_contain_text([note.replace("`", "") for _, _, note in STEPS])
    expect(rows).to_contain_text([f"{path}:{line}" for path, line, _ in STEPS])
    expect(rows.first).to_contain_text("<img src=x>")

    shown = terminal("findings", "show", str(finding["id"])).stdout
    packet = terminal("findings", "packet", str(finding["id"])).stdout
    for number, (path, line, note) in enumerate(STEPS, 1):
        assert f"{number}. {path}:{line}  {note}" in shown
        assert f"{number}. `{path}:{line}`: {note}" in packet

    [result] = json.loads(terminal("findings", "export", "--format", "sarif").stdout)["runs"][0]["results"]
    steps = []
    for step in result["codeFlows"][0]["threadFlows"][0]["locations"]:
        place = step["location"]["physicalLocation"]
        steps.append(
            (place["artifactLocation"]["uri"], place["region"]["startLine"], step["location"]["message"]["text"])
        )
    assert steps == STEPS
