"""What is cut short. Each trial gives how much of it is kept."""

import csv
import json
import re
from datetime import UTC, datetime

from bench.limits import files, reports, requests
from tests.support import ledger
from tests.support.audits import Audit, planned, report, snapshot
from tests.support.github_app import INSTALLATION
from tests.support.scripted_model import Use, read
from tests.support.uploads import import_body, semgrep_log
from thespider.agent.runners.api.tools import Tools

TODAY = {"dateRange": "last_7_days"}


def pull_request(scene, found):
    """Its gate, as the server gives it. The merge base has none of the files."""
    paths = {one["files"][0]["path"]: "blob" for one in found}
    head = snapshot(planned(files=paths), branch="feature", commit="c2")
    audit = Audit(scene.project, head, base=snapshot())
    audit.work(lambda claim: found)
    return audit.get("/gate")


def flaws(count):
    return [report(f"Flaw {number}", path=f"m{number}.py") for number in range(count)]


def gate(scene, count):
    return len(pull_request(scene, flaws(count))["findings"])


def gate_title(scene, length):
    return len(pull_request(scene, [report("x" * length)])["findings"][0]["title"])


def gate_in_actions(scene, count):
    """`thespider gate` as GitHub Actions would run it, with no token to comment with. Gives the job's summary."""
    user, summary = scene.user, scene.folder / "summary"
    user.configure(scene.project, '[[model]]\ncode = "ruff"\nagent = "scanner"')
    base = user.commit({"app.py": "x = 1\n"})
    user.git("switch", "-qc", "feature")
    user.commit({f"m{number}.py": "import sys\n\neval(sys.argv[1])\n" for number in range(count)})
    (event := scene.folder / "event.json").write_text("{}")
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_API_URL": scene.server.github.url, "GITHUB_REPOSITORY": "acme/api"}
    variables |= {"GITHUB_EVENT_PATH": str(event), "GITHUB_STEP_SUMMARY": str(summary)}
    scene.command("run", "--base", base, "--trust", "--fail-on=off")
    assert scene.command("gate", "--commit=HEAD", "--publish", **variables) == 1, scene.said
    return summary.read_text()


def job_summary(scene, count):
    return len(re.findall(r"m\d+\.py", gate_in_actions(scene, count)))


def annotations(scene, count):
    gate_in_actions(scene, count)
    return len(re.findall(r"^::(error|warning) file=", scene.err.read_text(), re.MULTILINE))


def verdict(scene, count):
    requests.import_reports(scene, count)
    scene.command("wait", "--campaign", scene.reply.json()["id"], "--fail-on=high", "--json")
    return len(json.loads(scene.out.read_text())["verdict"]["findings"])


def webhook(scene):
    requests.webhooks(scene, 1)
    path = f"/api/v1/workspaces/{scene.workspace.id}/webhooks/{scene.reply.json()['id']}"
    scene.callback(scene.owner.api.delete, path)
    return path


def webhook_event(scene, count):
    webhook(scene)
    requests.import_reports(scene, count)
    query = "SELECT payload FROM webhook_deliveries WHERE workspace_id = %s AND event = 'findings.severe'"
    [delivery] = scene.server.sql(query, scene.workspace.id)
    return len(json.loads(delivery["payload"])["data"]["findings"])


def campaigns(scene, count):
    for _ in range(count):
        scene.send(f"{scene.project.path}/imports", import_body(0))
    scene.await_matching()


def deliveries(scene, count):
    path = webhook(scene)
    campaigns(scene, count)
    return len(scene.get(f"{path}/deliveries"))


def failed_slices(scene, count):
    audit = Audit(scene.project, snapshot(*(planned(bucket=str(number)) for number in range(count))))
    audit.work(failure="refused", reviewed=[])
    call = {"name": "get_campaign", "arguments": {"project": scene.project.selector, "id": audit.id}}
    requests.mcp(scene, requests.PING | {"method": "tools/call", "params": call})
    return scene.reply.data.count(b"bucket_code")


def size_in_a_report(scene, variable):
    assert reports.rendered(scene, f"{{{{ {variable} | size }}}}", **TODAY) == 201, scene.said
    return int(scene.reply.json()["renderedMarkdown"].split()[-1])


def report_findings(scene, count):
    requests.import_reports(scene, count)
    return size_in_a_report(scene, "findings")


def report_campaigns(scene, count):
    campaigns(scene, count)
    return size_in_a_report(scene, "campaigns")


def issue_sessions(scene, count):
    github = scene.github()
    name = github.repository()["full_name"].lower()
    github.issues[f"{name}/issues/12"] = {"title": "An issue", "labels": []}
    mapping = {"repoFullName": name, "projectId": scene.project.uid}
    scene.send(f"/api/v1/workspaces/{scene.workspace.id}/github-mappings", mapping)
    context = {"branches": ["12-mend"], "repositories": [f"{github.url}/{name}"]}
    requests.sessions(scene, count, context=context, startedAt=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    work = {"remotes": context["repositories"], "issueNumber": 12, "args": "1h"}
    assert scene.send("/api/v1/github/log-work", work) == 201, scene.said
    [entry] = scene.get(ledger.ENTRIES, workspaceId=scene.workspace.id)
    return len(scene.get(f"{ledger.ENTRIES}/{entry['id']}/agent-entries"))


def repositories(scene, count):
    github = scene.github()
    github.repositories.clear()
    while len(github.repositories) < count:
        github.repository()
    listed = scene.server.admin.api.get(f"/api/v1/instance/github/installations/{INSTALLATION}/repos")
    return len(listed.raise_for_status().json()["repos"])


def path(scene, length):
    scene.user.write({"log.json": semgrep_log().replace("m0.py", "a" * length)})
    scene.command("import", "log.json")
    return len(scene.get(f"{scene.project.path}/findings")["findings"][0]["location"]["path"])


def rule_text(scene, length):
    tool = {"driver": {"name": "Tool", "rules": [{"id": "r", "help": {"text": "ж" * length}}]}}
    run = {"tool": tool, "results": [{"ruleId": "r", "message": {"text": "A flaw"}}]}
    scene.user.write({"log.json": json.dumps({"version": "2.1.0", "runs": [run]})})
    scene.command("import", "log.json")
    [finding] = scene.get(findings := f"{scene.project.path}/findings")["findings"]
    return scene.get(f"{findings}/{finding['id']}")["reports"][0]["recommendation"].count("ж")


def with_title(scene, title):
    Audit(scene.project, snapshot(planned())).work(lambda claim: [report(title)])


def cell(scene, length):
    with_title(scene, "ж" * length)
    scene.command("findings", "export", "--format=csv")
    with scene.out.open(encoding="utf-8-sig", newline="") as table:
        return max(text.count("ж") for row in csv.reader(table) for text in row)


def searched(scene, length):
    with_title(scene, "z" * length)
    finds = (n for n in (length, length - 1) if scene.get(f"{scene.project.path}/findings", q="z" * n)["findings"])
    return next(finds, 0)


def raw_output(scene, length):
    files.run_script(scene, f"print('ж' * {length}, end='')")
    query = "SELECT max(length(raw_output)) AS kept FROM attempts WHERE project_id = %s"
    return scene.server.sql(query, scene.project.id)[0]["kept"]


def tool_answer(scene, length):
    scene.user.write({"notes.txt": "z" * 400 + "\n"})
    tools = Tools(scene.user.folder, writes=False)
    frame = len(tools.call("read_file", '{"path": "notes.txt"}')) - 400
    scene.user.write({"notes.txt": "z" * (length - frame) + "\n"})
    files.run_model(scene, Use(read("notes.txt")), files.CLEAN)
    answer = json.loads(scene.asked[-1].body)["messages"][-1]["content"]
    return len(answer.partition("\n[cut here")[0])


def inline_reports(scene, _):
    files.run_model(scene, files.CLEAN, settings="inline = true")
    schema = json.loads(scene.asked[0].body)["response_format"]["json_schema"]["schema"]
    return schema["properties"]["reports"]["maxItems"]
