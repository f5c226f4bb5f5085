"""Findings that 0.4.0 stored keep their ids and triage, although their code is now parsed and was then guessed.

`data/anchors.backup` is the database of 0.4.0 after `audit_with_0_4_0`. Each line with FLAW has a finding of the
scripted model, each with SCANNED one of a scanner, and each with either one of an imported log.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.gate.sarif_logs import log_of, result
from tests.support import reviewers
from tests.support.servers import User
from tests.support.terminal import Terminal
from thespider.agent.source.anchors import Outline

pytestmark = pytest.mark.slow

BACKUP = Path(__file__).parents[1] / "data/anchors.backup"
KEY = "ghp_" + "k3Vq9ZtR1xWm7LpB4nYc8HsD2fGj6AeU5oKi"
OTHER_KEY = "ghp_" + "Tz8Nw2QdX5bRk1MvC7yLh3JpF9sGa4EuB6oW"
FILES = {
    "jobs.py": f"""import pickle
TOKEN = "{KEY}"
class Jobs:
    def thaw(self, data):
        self.audit(FLAW_py)
        self.check(SCANNED_py)
        return pickle.loads(data)
""",
    "upgrade.js": f"""module.exports = {{
  token: "{OTHER_KEY}",
  method: async function (input) {{
    await shell(FLAW_js + input);
    await query(SCANNED_js + input);
  }},
}};
""",
    "page.tsx": """export default async function (request: Request) {
  redirect(SCANNED_tsx);
  return (
    <Frame title={request.title}>
      <div dangerouslySetInnerHTML={{ __html: FLAW_tsx }} />
    </Frame>
  );
}
""",
    "worker.go": """package worker
func Start(name string) {
	go func() {
		exec.Command("sh", "-c", FLAW_go+name)
		os.Open(SCANNED_go)
	}()
}
""",
    "Servlet.java": """class Servlet {
    public void doGet(Request request)
            throws IOException {
        runtime.exec(FLAW_java);
        statement.execute(SCANNED_java);
    }
}
""",
    "Songs.php": """<?php
function songs($name) {
    return DB::table('songs')
        ->whereRaw(SCANNED_php_first . $name)
        ->havingRaw(SCANNED_php_second . $name)
        ->orderByRaw(FLAW_php)
        ->get();
}
""",
    "notes.rb": """class Mod::Notes < Base
  def index
    Note.where(SCANNED_rb).each do |note|
      system(FLAW_rb + note)
    end
  end
end
""",
    "Orders.cs": """class Orders
{
    public async Task<T> Find<T>(string name)
    {
        Process.Start(FLAW_cs + name);
        return await db.Query(SCANNED_cs + name);
    }
}
""",
}
SCANNER = """
import json, os, pathlib
root = pathlib.Path(os.environ["THESPIDER_SNAPSHOT"])
results = [
    {"ruleId": "tainted", "level": "error", "message": {"text": "Tainted call."}, "locations": [{"physicalLocation": {
        "artifactLocation": {"uri": str(file.relative_to(root))}, "region": {"startLine": number}}}]}
    for file in root.rglob("*") if file.is_file()
    for number, line in enumerate(file.read_text().splitlines(), 1) if "SCANNED" in line
]
print(json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Scan"}}, "results": results}]}))
"""
CONFIG = """project = "acme/shop"
model = [
    { code = "ruff", agent = "scanner" },
    { code = "secrets", agent = "scanner" },
    { code = "scan", agent = "scanner", command = "python3 -S ~/scanner.py" },
    { code = "test/reviewer", agent = "command", command = "python3 -S ~/reviewer.py ~" },
]
"""
STATUSES = ("false_positive", "accepted", "triaged", "wont_fix")


def shifted(path, text):
    first, rest = text.split("\n", 1)
    comment = "# Moved\n" if path.endswith((".py", ".rb")) else "// Moved\n"
    return f"{first}\n{comment * 3}{rest}"


SHIFTED = {path: shifted(path, text) for path, text in FILES.items()}


def make_repository(terminal):
    terminal.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    terminal.commit({".gitignore": ".thespider\n", **FILES})
    del terminal.env["GIT_COMMITTER_DATE"]
    (terminal.home / "scanner.py").write_text(SCANNER)
    shutil.copy(reviewers.PROGRAM, terminal.home / "reviewer.py")
    terminal.write({".thespider/config.toml": CONFIG})
    terminal("trust", "--yes")


def audit(terminal, files, *flags):
    terminal("run", "--yes", "--fail-on", "off", *flags)
    results = [
        result(rule=f"imported-{word}", path=path, line=number, code=line if word == "FLAW" else None)
        for path, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for word in ("FLAW", "SCANNED")
        if word in line
    ]
    terminal("import", "-", input=json.dumps(log_of(*results)))


def findings(terminal, files):
    """Each finding's status, and the line of code at which it stands."""
    found = {}
    for finding in terminal("findings", "list", "--json", "--limit", 200).json["findings"]:
        location = finding["location"]
        found[finding["id"]] = (finding["status"], files[location["path"]].splitlines()[location["line"] - 1])
    return found


def audit_with_0_4_0(terminal):
    make_repository(terminal)
    audit(terminal, FILES)
    for index, finding_id in enumerate(sorted(findings(terminal, FILES))):
        terminal("findings", "triage", finding_id, "--status", STATUSES[index % len(STATUSES)], "--reason", "Decided")


def test_the_parser_reads_each_language_but_python_and_php_otherwise_than_0_4_0_did():
    for path, text in FILES.items():
        outline = Outline(path, text.encode())
        lines = [number for number, line in enumerate(outline.lines, 1) if "FLAW" in line or "SCANNED" in line]
        parsed, guessed = ([(each.anchor(n), each.symbol(n)) for n in lines] for each in (outline, outline.guessed))
        assert outline.is_parsed
        assert (parsed == guessed) == path.endswith((".py", ".php")), path


@pytest.mark.parametrize("files", [FILES, SHIFTED], ids=["same", "moved"])
def test_ids_and_triage_survive_the_upgrade(start_server, new_database, tmp_path, files):
    terminal = Terminal(tmp_path / "shop", tmp_path / "home")
    terminal("server", "restore", BACKUP, "--database-url", url := new_database())
    server = start_server(database_url=url)
    [owner] = server.sql("SELECT DISTINCT user_id FROM members WHERE role = 'owner'")
    terminal.env |= {"THESPIDER_SERVER": server.url, "THESPIDER_TOKEN": User(server, owner["user_id"], "", "").token}
    make_repository(terminal)
    stored = findings(terminal, FILES)
    cited = {line for _, line in stored.values()}
    for line in "".join(FILES.values()).splitlines():
        assert (line in cited) == any(word in line for word in ("FLAW", "SCANNED", "ghp_", "pickle.loads")), line

    terminal.commit(files)
    for flags in ([], ["--fresh"]):
        audit(terminal, files, *flags)
        assert findings(terminal, files) == stored
