"""`review`: the test is the host agent."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support.documents import document
from tests.support.reviewers import ScriptedReviewer, buckets, eventually
from tests.support.scripted_model import Answer, ScriptedModel
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow

REFUND = "def refund(order):\n    return order.pay_back()\n"
SOUND = "def total(order):\n    return order.total\n"


def flaw(path="a.py", quote="return order.pay_back()", **fields):
    place = {"path": path, "line": 2, "quote": quote}
    return {"title": "Anyone can refund an order", "severity": "high", "cwes": ["CWE-862"], "files": [place]} | fields


class Host:
    """Runs `review` with `--json`, and holds each document to the schema."""

    def __init__(self, terminal):
        self.terminal = terminal

    def __call__(self, *arguments, expect=0, **options):
        ran = self.terminal("review", *arguments, "--json", expect=expect, **options)
        return document(ran, None if ran.returncode in (5, 6) or arguments[0] == "retest" else "review")

    def take(self):
        return self("next")["slice"]

    def submit(self, handout, *reports, flags=(), expect=0, **answer):
        text = json.dumps({"reports": reports, "reviewed": listed_files(handout), "context": []} | answer)
        return self("submit", handout["id"], *flags, input=text, expect=expect)

    def finish(self, reports_for=lambda handout: ()):
        """Answer every slice, and return the last document."""
        while not (step := self("next", expect=None))["done"]:
            self.submit(step["slice"], *reports_for(step["slice"]), expect=None)
        return step


def whole_prompt(handout):
    return Path(handout["prompt_file"]).read_text()


def listed_files(handout):
    return re.findall(r'^## "(.+)"$', whole_prompt(handout), re.MULTILINE)


def refunds_in(handout):
    return [flaw()] if re.search(r"^2\t    return order.pay_back", whole_prompt(handout), re.MULTILINE) else []


@pytest.fixture
def host(terminal, project):
    """In a checkout whose a.py and b.py are a slice each."""
    terminal.configure(project, 'exclude = [".thespider"]\n' + buckets("a", "b"))
    terminal.commit({"a.py": REFUND, "b.py": SOUND})
    return Host(terminal)


def printed_command(ran, word):
    return shlex.split(re.search(rf"thespider (review {word}[^`\n]*)", ran.stdout)[1])


def test_a_new_user_s_agent_needs_only_what_is_printed(laptop, tmp_path):
    laptop.write({"a.py": REFUND, "tool.py": "def run(text):\n    return eval(text)\n"})
    elsewhere = {"cwd": tmp_path}
    started = laptop("review", "start", laptop.folder, "--model", "acme/big", **elsewhere)
    taken = laptop(*printed_command(started, "next"), **elsewhere)
    assert "2\t    return order.pay_back()" in taken.stdout and "# Answer format" in taken.stdout
    (tmp_path / "FILE").write_text(json.dumps({"reports": [flaw()], "reviewed": ["a.py", "tool.py"]}))
    assert "has 1 slice for you: 0 done" in started.stdout and "slices" not in started.stderr
    assert Path(re.search(r"also in (.+)", taken.stdout)[1]).read_text() in taken.stdout
    last = laptop(*printed_command(taken, "submit"), expect=1, **elsewhere)
    assert "LIKELY: the estimated chance" in last.stderr
    assert last.stderr.endswith("no error: 2 actionable findings at critical,high (--fail-on).\n")
    ended = last.stdout
    assert "The review is done" in ended and "Anyone can refund an order" in ended
    assert "Reviewed      2 files, by acme/big, ruff" in ended
    assert "acme/big" in laptop("models").stdout


def test_the_config_s_models_are_not_called_and_no_budget_is_charged(terminal, project, tmp_path):
    paid = ScriptedReviewer(tmp_path / "reviewer")
    terminal.write({"a.py": REFUND})
    terminal.configure(project, paid.table())
    project.workspace.server.sql("UPDATE workspaces SET monthly_budget_usd = 0 WHERE id = %s", project.workspace.id)
    host = Host(terminal)
    host("start")
    ended = host.finish(refunds_in)
    assert (ended["exitCode"], ended["degraded"], ended["usage"]["charged_usd"]) == (1, False, 0)
    assert paid.calls() == []


def test_a_faulty_answer_is_named_and_can_be_sent_again(host):
    host("start")
    handout = host.take()
    files = listed_files(handout)
    faults = {
        "": "the answer is empty",
        '{"reports": [}': "not valid JSON: Expecting value: line 1 column 14",
        "[]": "not a JSON object",
        "[" * 100_000: "not valid JSON",
        json.dumps({"reviewed": files}): "no list of `reports`",
        json.dumps({"reviewed": [], "reports": []}): f"`reviewed` leaves out 1 of 1 files: {files[0]}",
        json.dumps({"reviewed": files, "reports": [flaw(), flaw(severity="grave")]}): "report 2 is malformed: the sev",
        json.dumps({"reviewed": files, "reports": [flaw(files=[])]}): "report 1 cites no place",
        json.dumps(
            {"reviewed": files, "reports": [flaw(cwe=79, files=[{"path": "a.py", "lines": [2]}])]}
        ): "cwe, lines",
    }
    for answer, fault in faults.items():
        error = host("submit", handout["id"], input=answer, expect=5)["error"]
        assert error["code"] == "invalid_answer" and fault in error["message"]
    assert host.submit(handout)["receipt"]["stored"]
    assert host.finish()["exitCode"] == 0  # nothing of the refused answers was kept


def test_an_answer_may_be_fenced_or_in_utf_16(host, tmp_path):
    host("start")
    for form, encoding in (("```json\n{}\n```\n", "utf-8-sig"), ("{}\r\n", "utf-16")):
        handout = host.take()
        answer = json.dumps({"reports": [], "reviewed": listed_files(handout)})
        (tmp_path / "answer").write_text(form.format(answer), encoding)
        assert host("submit", handout["id"], tmp_path / "answer")["receipt"]["stored"]


def test_submitting_again_changes_nothing_even_after_the_end(host):
    host("start")
    first, last = sorted((host.take(), host.take()), key=listed_files)
    host.submit(first, flaw())
    assert host.submit(first, flaw(title="Another", cwes=["CWE-89"]))["receipt"]["stored"] is False
    ended = host.submit(last, expect=1)
    again = host("submit", last["id"], input="{}", expect=1)
    assert again["receipt"]["stored"] is False
    assert again["verdict"] == ended["verdict"] and ended["verdict"]["matched"] == 1
    assert not Path(last["prompt_file"]).exists()


def test_the_frozen_code_counts_whatever_happens_to_the_work_tree(host, terminal):
    host("start")
    terminal.write({"a.py": "", "b.py": "", ".thespider/config.toml": "broken"})
    handouts = sorted((host.take(), host.take()), key=listed_files)
    folder = re.search(r"The code is in the folder (\S+),", handouts[0]["prompt"])[1]
    assert Path(folder, "a.py").read_text() == REFUND
    invented = flaw(quote="os.system(order)", title="Invented", cwes=["CWE-78"])
    assert host.submit(handouts[0], flaw(), invented)["receipt"]["unconfirmed"] == ["Invented"]


def test_the_prompt_is_the_one_that_a_model_gets(terminal, project):
    def task_and_code(prompt):
        return prompt[prompt.index("# Security review") : prompt.index("# Answer format")]

    terminal.write({"a.py": REFUND + "\n\ndef run(text):\n    return eval(text)\n"})
    with ScriptedModel(Answer({"reports": [], "reviewed": ["a.py"]})) as service:
        model = f'[[model]]\ncode = "local/coder"\nagent = "api"\nbase_url = "{service.url}/v1"\n'
        terminal.configure(project, f'exclude = [".thespider"]\n[[model]]\ncode = "sast"\nagent = "scanner"\n{model}')
        terminal("run", "--fail-on=off")
    sent = json.loads(service.requests[0].body)["messages"][0]["content"]
    host = Host(terminal)
    host("start")
    assert task_and_code(whole_prompt(host.take())) == task_and_code(sent)
    assert "a.py:6 | Code injection" in sent


def test_a_credential_in_an_answer_is_masked(terminal, project):
    token = "ghp_" + "q7Xk2LmZ9vB4nT6cR1yW8sD3fH5jP0aGuE2i"
    terminal.write({"a.py": f'import os\nTOKEN = "{token}"\n'})
    terminal.configure(project)
    host = Host(terminal)
    host("start")
    host.submit(host.take(), flaw(quote=f'TOKEN = "{token}"', evidence=f"It is {token}"), expect=1)
    export = project.api.get(f"{project.path}/findings/export").text
    assert "It is " in export and token not in export


def test_a_long_prompt_comes_in_parts_that_fit_a_tool_s_output(terminal, project):
    lines = [f'NAME_{number} = "é\x1b[2J\\"{number}"  # a constant\n' for number in range(1200)]
    terminal.write({"a.py": "".join(lines)})
    terminal.configure(project)
    host = Host(terminal)
    host("start")
    handout = host.take()
    shown = [terminal("review", "show", handout["id"], "--part", n + 1, "--json") for n in range(handout["parts"])]
    assert len(shown) > 2 and max(len(ran.stdout) for ran in shown) < 28_000
    whole = "".join(ran.json["slice"]["prompt"] for ran in shown)
    seam = r'```\nThe code [^\n]+\n\n## "a.py" \(continued\)\n\n```text\n'
    assert re.sub(seam, "", whole) == whole_prompt(handout).replace("\x1b", "\\u{1b}")
    second = terminal(*printed_command(terminal("review", "show", handout["id"]), "show")).stdout
    assert re.search(r"(?s)Start of (part 2 of \d \(\w{8}\)).+End of \1", second) and "\x1b" not in second
    assert "has only" in host("show", handout["id"], "--part", 99, expect=5)["error"]["message"]


def test_agents_that_ask_at_once_get_different_slices(host, terminal):
    host("start")
    asking = [terminal.start("review", "next", "--json") for _ in range(3)]
    steps = [json.loads(process.communicate()[0]) for process in asking]
    assert sorted(step["exitCode"] for step in steps) == [0, 0, 3]
    assert sorted(listed_files(step["slice"]) for step in steps if step["slice"]) == [["a.py"], ["b.py"]]


def test_an_agent_in_another_clone_joins(host, terminal, tmp_path):
    campaign = host("start", "--model", "big")["review"]["campaign_id"]
    login = {name: terminal.env[name] for name in ("THESPIDER_SERVER", "THESPIDER_TOKEN")}
    other = Host(Terminal(tmp_path / "clone", tmp_path / "other home", **login))
    other.terminal.git("clone", "-q", terminal.folder, ".")
    assert "--resume" in other("next", "--campaign", campaign, expect=5)["error"]["message"]
    assert other("start", "--resume", campaign, "--trust")["review"]["model_code"] == "host/big"
    mine, theirs = host.take(), other.take()
    assert other("submit", mine["id"], input="{}", expect=5)["error"]["code"] == "review_not_found"
    assert host.submit(mine)["review"]["held_here"] == []
    assert other.submit(theirs)["done"]


def test_an_agent_that_walks_away_leaves_its_slices_not_reviewed(host, terminal, project):
    campaign = host("start")["review"]["campaign_id"]
    host.submit(host.take())
    abandoned = host.take()
    assert f"review show {abandoned['id']}" in host("next", expect=3)["next"]
    terminal("wait", "--campaign", campaign, "--timeout", 0.1, expect=3)
    terminal("gate", "--campaign", campaign, expect=2)
    assert "review start --resume" in terminal("run", "--resume", campaign, expect=5).stderr
    terminal("run")  # a campaign of its own

    sql = project.workspace.server.sql
    sql("UPDATE slices SET lease_until = now() WHERE id = %s", abandoned["id"])
    eventually(lambda: project.api.get(f"{project.path}/campaigns/{campaign}").json()["retryable"])
    sql("UPDATE campaigns SET progress_at = now() - interval '2 hours' WHERE id = %s", campaign)
    terminal("wait", "--campaign", campaign, expect=4)
    assert terminal("gate", "--campaign", campaign, expect=None).returncode != 0

    again = host.take()
    assert again["id"] == abandoned["id"]
    assert host.submit(again)["degraded"] is False


def test_an_agent_that_comes_back_with_its_answer_or_from_another_clone_goes_on(host, terminal, project, tmp_path):
    def stall():
        sql = project.workspace.server.sql
        sql("UPDATE slices SET lease_until = now() WHERE root_id = %s AND status = 'running'", campaign)
        eventually(lambda: not project.api.get(f"{project.path}/campaigns/{campaign}").json()["running"])
        sql("UPDATE campaigns SET progress_at = now() - interval '2 hours' WHERE id = %s", campaign)
        terminal("wait", "--campaign", campaign, expect=4)

    campaign = host("start")["review"]["campaign_id"]
    handout = host.take()
    stall()
    step = host.submit(handout)
    assert (step["receipt"]["stored"], step["done"], step["review"]["waiting"]) == (True, False, 1)
    stall()
    login = {name: terminal.env[name] for name in ("THESPIDER_SERVER", "THESPIDER_TOKEN")}
    other = Host(Terminal(tmp_path / "clone", tmp_path / "other home", **login))
    other.terminal.git("clone", "-q", terminal.folder, ".")
    assert other("start", "--resume", campaign, "--trust")["review"]["waiting"] == 1
    assert other.finish()["exitCode"] == 0


def test_the_lease_outlasts_a_slow_agent_and_a_late_answer_counts(host, project):
    campaign = host("start")["review"]["campaign_id"]
    handout = host.take()
    sql = project.workspace.server.sql
    assert sql("SELECT id FROM slices WHERE id = %s AND lease_until > now() + interval '55 min'", handout["id"])
    sql("UPDATE slices SET lease_until = now() WHERE id = %s", handout["id"])
    eventually(lambda: project.api.get(f"{project.path}/campaigns/{campaign}").json()["retryable"])
    assert host.submit(handout)["receipt"]["stored"]
    assert host.submit(host.take())["done"]


def test_a_partial_answer_keeps_its_reports_and_is_never_clean(terminal, project):
    terminal.write({"a.py": REFUND, "b.py": SOUND})
    terminal.configure(project)
    host = Host(terminal)
    step = host("start", "--fail-on", "critical")
    while not step["done"]:
        handout = eventually(lambda: host("next", expect=None)["slice"])
        step = host.submit(handout, flaw(), reviewed=["a.py"], flags=["--partial"], expect=None)
        assert "leaves out 1 of 2 files: b.py" in step["receipt"]["problem"]
    assert "take it again" in host("submit", handout["id"], input="{}", expect=4)["receipt"]["problem"]
    assert "some code was not reviewed" in step["next"]
    assert step["coverage"]["missed_by"] == {"host/agent": {"invalid_output": ["b.py"]}}
    campaign = step["campaign"]["id"]
    assert (
        "Not reviewed  by host/agent: 1 file (invalid_output): b.py" in terminal("campaigns", "show", campaign).stdout
    )
    assert "invalid_output (host/agent)  b.py" in terminal("campaigns", "show", campaign, "--files").stdout
    assert (
        "Not reviewed by host/agent (invalid_output): b.py" in terminal("gate", "--campaign", campaign, expect=1).stderr
    )
    assert (step["exitCode"], step["coverage"]["failed"]) == (4, {"invalid_output": ["b.py"]})
    assert terminal("findings", "list", "--json").json["pagination"]["total"] == 1


def test_the_same_model_is_asked_only_about_what_changed(host, terminal):
    host("start", "--model", "acme/big")
    host.finish(refunds_in)
    assert host("start", "--model", "acme/big", expect=1)["done"]
    terminal.write({"b.py": SOUND + "\nLIMIT = 3\n"})
    assert host("start", "--model", "acme/big")["review"]["waiting"] == 1
    assert host("start", "--model", "acme/big", "--fresh")["review"]["waiting"] == 2
    assert host("start", "--model", "acme/small")["review"]["waiting"] == 2


@pytest.mark.parametrize(("change", "code"), [({"a.py": REFUND}, 1), ({"b.py": SOUND + "\nLIMIT = 3\n"}, 0)])
def test_the_gate_judges_a_pull_request(host, terminal, change, code):
    terminal.commit({"a.py": SOUND})
    terminal.git("checkout", "-qb", "change")
    terminal.commit(change)
    campaign = host("start", "--base", "main")["review"]["campaign_id"]
    host.finish(lambda handout: [] if handout["at_base"] else refunds_in(handout))
    terminal("gate", "--campaign", campaign, expect=code)


GUARDED = "def refund(order):\n    require_owner(order)\n    return order.pay_back()\n"
FIXED = json.dumps({"verdict": "fixed", "place": {"path": "a.py", "line": 2, "quote": "require_owner(order)"}})


def test_the_agent_retests_its_finding_in_the_work_tree(host, terminal):
    host("start")
    [finding] = host.finish(refunds_in)["verdict"]["findings"]
    terminal.commit({"a.py": GUARDED})
    asked = host("retest", finding["id"], expect=4)
    assert "Anyone can refund an order" in asked["prompt"] and "2\t    require_owner(order)" in asked["prompt"]
    assert terminal("findings", "show", finding["id"], "--json").json["finding"]["status"] == finding["status"]
    assert "needs a `verdict`" in host("retest", finding["id"], "-", input="{}", expect=5)["error"]["message"]
    host("retest", finding["id"], "-", input='{"verdict": "still_present"}', expect=1)
    assert host("retest", finding["id"], "-", input=FIXED)["retests"][0]["finding"]["status"] == "fixed"


def test_a_pull_request_s_fix_that_leaves_the_cited_line_alone_passes_once_retested(host, terminal):
    terminal.commit({"a.py": SOUND})
    terminal.git("checkout", "-qb", "change")
    terminal.commit({"a.py": REFUND})
    host("start", "--base", "main")
    host.finish(lambda handout: [] if handout["at_base"] else refunds_in(handout))
    terminal.commit({"a.py": GUARDED})
    campaign = host("start", "--base", "main")["review"]["campaign_id"]
    ended = host.finish()
    [finding_id] = ended["review"]["retests"]
    terminal("gate", "--campaign", campaign, expect=1)
    assert f"thespider review retest {finding_id} --campaign {campaign}" in ended["next"]
    assert "require_owner" in host("retest", finding_id, "--campaign", campaign, expect=4)["prompt"]
    unproven = host("retest", finding_id, "-", "--campaign", campaign, input='{"verdict": "fixed"}', expect=5)
    assert "needs a `place`" in unproven["error"]["message"]
    host("retest", finding_id, "-", "--campaign", campaign, input=FIXED)
    assert host("next")["review"]["retests"] == []
    terminal("gate", "--campaign", campaign)


def test_bad_arguments_are_named(host, terminal):
    assert "review start" in host("next", expect=5)["error"]["message"]
    assert "not a model's name" in host("start", "--model", "acme/", expect=5)["error"]["message"]
    plain = terminal("run", "--json").json["campaign"]["id"]
    assert "run --resume" in host("start", "--resume", plain, expect=5)["error"]["message"]
    terminal("review", "start", "--resume", plain, "--fresh", expect=2)
    terminal.write({".thespider/config.toml": 'server = "http://127.0.0.1:9"\nproject = "other/project"\n'})
    assert host("start", expect=5)["error"]["code"] == "untrusted_config"
