"""A decision belongs to one problem, and lasts as long as that problem does. All through the installed command."""

import json
import time

import pytest

from tests.gate.repositories import CLEAN, MODEL, MORE, QUERY, SHELL
from tests.gate.sarif_logs import advisory, log_of, result

pytestmark = pytest.mark.slow

HARMLESS = '\n\ndef count(cursor):\n    cursor.execute(f"SELECT count(*) FROM {TABLE}")  # run_query(table)\n'
INJECTION = '\n\ndef find(cursor, name):\n    cursor.execute(f"SELECT * FROM t WHERE a = {name}")  # run_query(name)\n'
JOBS = (
    'import subprocess\n\n\ndef nightly():\n    command = "make"\n    {}\n\n\n'
    'def handler(request):\n    command = request.args["c"]\n    {}\n'
)
ROUTES = 'app.get("/status", (request) => {{\n  {};\n}});\napp.get("/run", (request) => {{\n  {};\n}});\n'


def listed(repository, *flags):
    found = repository.terminal("findings", "list", "--json", *flags).json["findings"]
    return sorted((finding["id"], finding["status"]) for finding in found)


def statuses(repository, *flags):
    return [status for _, status in listed(repository, *flags)]


def decide(repository, status):
    [(finding_id, _)] = listed(repository, "--actionable")
    repository.terminal("findings", "triage", finding_id, "--status", status, "--reason", "Harmless")


def merge(repository, branch):
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", branch)
    repository.run()


def load(repository, *results, flags=()):
    repository.terminal("import", "-", "--complete", *flags, input=json.dumps(log_of(*results)))


@pytest.fixture
def repository(repository):
    repository.terminal.configure(repository.project)
    return repository


@pytest.fixture(params=["", MODEL], ids=["scanner", "model"])
def config(request):
    return request.param


def start(repository, files, config=""):
    repository.main(files, config)
    repository.terminal("trust", "--yes")


@pytest.mark.parametrize("status", ["accepted", "false_positive"])
def test_a_decision_on_one_branch_does_not_cover_that_line_number_on_another(repository, config, status):
    start(repository, {"app.py": CLEAN}, config)
    repository.branch({"app.py": CLEAN + HARMLESS}, "harmless")
    assert repository.check(1) == ["app.py:6"]
    decide(repository, status)
    assert repository.check(0) == []
    repository.branch({"app.py": CLEAN + INJECTION}, "injection")
    assert repository.check(1) == ["app.py:6"]
    merge(repository, "injection")
    assert statuses(repository) == ["new"]


def test_a_decision_on_main_does_not_cover_the_same_text_that_an_older_branch_adds(repository):
    start(repository, {"app.py": "import subprocess\n"})
    repository.git("branch", "older")
    repository.commit({"app.py": SHELL})
    repository.run()
    decide(repository, "accepted")
    repository.git("checkout", "-q", "older")
    repository.commit({"app.py": SHELL.replace("ping", "serve")})
    assert repository.check(1) == ["app.py:5"]


@pytest.mark.parametrize(
    ("path", "layout", "call", "line", "config"),
    [
        ("jobs.py", JOBS, "subprocess.run(command, shell=True)", 11, ""),
        ("jobs.py", JOBS, "run_query(command)", 11, MODEL),
        ("routes.js", ROUTES, "run_query(command)", 5, MODEL),
    ],
    ids=["scanner", "model", "callbacks"],
)
def test_a_dismissal_does_not_follow_its_text_into_another_function(repository, path, layout, call, line, config):
    start(repository, {path: layout.format(call, "print(1)")}, config)
    repository.run()
    decide(repository, "false_positive")
    repository.branch({path: layout.format("print(1)", call)})
    assert repository.check(1) == [f"{path}:{line}"]
    merge(repository, "feature")
    assert statuses(repository) == ["false_positive", "new"]


def test_an_accepted_risk_does_not_cover_what_is_written_in_its_place_or_was_there_before(repository):
    def code(argument):
        return {"app.py": SHELL.replace("call(host", f"call({argument}")}

    start(repository, code("host"))
    repository.run()
    repository.commit(code("HOST"))
    repository.run()
    decide(repository, "accepted")
    repository.branch(code("host.strip()"), "rewritten")
    assert repository.check(1) == ["app.py:5"]
    repository.branch(code("host"), "reverted")  # its first review is reused
    assert repository.check(1) == ["app.py:5"]
    merge(repository, "reverted")
    assert len(listed(repository, "--actionable")) == 1


def test_dismissing_one_branchs_edit_does_not_cover_anothers(repository):
    start(repository, {"app.py": SHELL})
    repository.run()
    decide(repository, "false_positive")
    [(dismissed, _)] = listed(repository)
    for branch in ("harmless", "hostile"):
        repository.branch({"app.py": SHELL.replace("call(host", f"call({branch}")}, branch)
        repository.check(1)
    repository.terminal("findings", "triage", dismissed, "--status", "false_positive", "--reason", "Still harmless")
    assert repository.check(1) == ["app.py:5"]
    repository.git("checkout", "-q", "harmless")
    assert repository.check(0) == []


@pytest.mark.parametrize("audited", [False, True])
def test_an_old_flaw_passes_in_a_function_that_is_renamed_or_moved(repository, config, audited):
    flaw = QUERY if config else SHELL
    start(
        repository, {"a.py": flaw + MORE, "b.py": flaw.replace("(name", "(key").replace("host", "url") + MORE}, config
    )
    if audited:
        repository.run()
    renamed = flaw.replace("def ", "def new_")
    moved = flaw.replace("(name", "(key").replace("host", "url")
    repository.branch({"a.py": renamed + MORE, "b.py": MORE, "c.py": "# Split off\n" + moved + MORE * 9})
    assert repository.check(0) == []
    merge(repository, "feature")
    assert statuses(repository) == ["new", "new"]


@pytest.mark.parametrize("folder", ["tests", "node_modules/demo"])
def test_a_flaw_that_moves_into_the_application_is_new(repository, config, folder):
    start(repository, {f"{folder}/calc.py": QUERY if config else SHELL, "app.py": CLEAN}, config)
    repository.run()
    repository.branch({})
    repository.git("mv", f"{folder}/calc.py", "calc.py")
    repository.commit()
    [place] = repository.check(1)
    assert place.startswith("calc.py:")
    [finding] = repository.gate(expect=1)["findings"]
    repository.terminal("findings", "triage", finding["id"], "--status", "accepted")
    repository.commit({"app.py": CLEAN + MORE})
    assert repository.check(0) == []


def test_a_branch_that_moves_a_flaw_into_the_tests_does_not_make_main_pass(repository):
    start(repository, {"app.py": SHELL})
    repository.terminal("run", expect=1)
    repository.branch({"tests/__init__.py": ""})
    repository.git("mv", "app.py", "tests/app.py")
    repository.commit()
    repository.terminal("run")
    repository.git("checkout", "-q", "main")
    repository.terminal("run", expect=1)


@pytest.mark.parametrize(
    ("first", "second", "flags"),
    [
        (result(code="run(query)"), result(code="run(query + name)"), ()),
        (result("Port 22 is open."), result("Port 3389 is open."), ()),
        (result("`table` is formatted into SQL."), result("`name` is formatted into SQL."), ()),
        (result(rule="sql"), result(rule="raw-sql"), ()),
        (result(), result(), ("--branch", "other")),
        (advisory("CVE-2031-1111", "libdemo"), advisory("CVE-2031-2222", "libdemo"), ()),
        (advisory("CVE-2031-1111", "libdemo"), advisory("CVE-2031-1111", "libother"), ()),
    ],
    ids=["code", "number", "message", "rule", "branch", "advisory", "package"],
)
def test_an_import_does_not_extend_a_decision_to_another_result_on_that_line(repository, first, second, flags):
    repository.commit({"app.py": CLEAN})
    load(repository, first, flags=("--branch", "feature") if flags else ())
    [(finding_id, _)] = listed(repository, "--all-branches")
    repository.terminal("findings", "triage", finding_id, "--status", "accepted")
    load(repository, second, flags=flags)
    assert statuses(repository, "--all-branches") == ["accepted", "new"]


@pytest.mark.parametrize("place", [{}, {"path": "uv.lock", "line": 40}], ids=["image", "lock file"])
def test_an_advisory_keeps_its_decision_through_versions_and_is_found_by_id_and_package(repository, place):
    repository.commit({"uv.lock": ""})
    load(repository, advisory("CVE-2031-1111", "libdemo", **place, code=place and "libdemo 1.2.0"))
    decide(repository, "false_positive")
    moved = place and place | {"line": 90, "code": "libdemo 1.2.1"}
    load(repository, advisory("CVE-2031-1111", "libdemo", "1.2.1", **moved))
    assert statuses(repository) == ["false_positive"]
    assert listed(repository, "-q", "cve-2031-1111") == listed(repository, "-q", "libdemo") == listed(repository)


def test_a_suppression_counts_while_it_is_there(repository):
    def run(code, expect):
        repository.commit({"app.py": code})
        repository.terminal("run", expect=expect)
        return statuses(repository)

    excused = SHELL.replace("True)", "True)  # noqa: S602")
    start(repository, {})
    assert [run(SHELL, 1), run(excused, 0), run(SHELL, 1), run(excused, 0)] == [["new"], ["accepted"]] * 2
    assert run(CLEAN, 0) == ["fixed"]
    assert run(excused, 0) == ["accepted"]


def test_a_logs_suppression_counts_while_it_is_there(repository):
    repository.commit({"app.py": CLEAN})
    for suppressions, status in (([], "new"), ([{"kind": "inSource"}], "accepted"), ([], "new")):
        load(repository, result(suppressions=suppressions))
        assert statuses(repository) == [status]


def test_a_finding_of_an_unmerged_branch_shows_only_for_that_branch(repository):
    def exported(*flags):
        log = repository.terminal("findings", "export", "--format", "sarif", *flags).json
        return len(log["runs"][0]["results"])

    start(repository, {"old.py": SHELL})
    repository.run()
    repository.branch({"new.py": "eval(input())\n"})
    campaign = repository.run("--base", "main")
    assert (len(listed(repository)), len(listed(repository, "--all")), exported()) == (2, 2, 2)
    repository.git("checkout", "-q", "--detach")
    assert len(listed(repository)) == 2
    repository.branch({"other.py": CLEAN}, "other")
    assert len(listed(repository)) == 1
    repository.git("checkout", "-q", "main")
    assert repository.terminal("run", "--json", expect=1).json["summary"]["total"] == 1
    assert (len(listed(repository)), exported(), exported("--all-branches")) == (1, 1, 2)
    assert len(listed(repository, "--branch", "feature")) == len(listed(repository, "--campaign", campaign)) == 1
    assert repository.project.api.get(f"{repository.project.path}/campaigns/{campaign}").json()["open_findings"] == 1
    repository.git("merge", "-q", "feature")
    repository.branch({"other.py": CLEAN}, "next")
    repository.run("--base", "main")  # a team that audits only its pull requests
    repository.git("checkout", "-q", "main")
    assert len(listed(repository)) == 2


def test_a_guard_that_an_unmerged_branch_removes_does_not_fail_main(repository):
    start(repository, {"app.py": "# GUARD\n" + QUERY}, MODEL)
    repository.branch({"app.py": QUERY})
    repository.check(1)
    repository.git("checkout", "-q", "main")
    repository.commit({"other.py": CLEAN})
    repository.terminal("run")
    assert listed(repository) == []


def test_what_cannot_be_reviewed_at_the_base_blocks_only_a_finding_there(repository):
    start(repository, {"app.py": "def broken(:\n"})
    repository.branch({"app.py": CLEAN})
    assert repository.check(0) == []
    repository.commit({"app.py": SHELL})
    assert repository.check(1) == ["app.py:5"]
    decide(repository, "accepted")
    repository.gate(expect=0)


class Slow:
    """A run whose model waits until it is let go."""

    def __init__(self, repository, tmp_path):
        self.repository, self.hold, self.reached = repository, tmp_path / "hold", tmp_path / "reached"
        wait = f"if [ -e {self.hold} ] && [ ! -e {self.reached} ]; then touch {self.reached}; "
        wait += f"while [ -e {self.hold} ]; do sleep 0.05; done; fi; "
        self.config = MODEL.replace('command = "', f'command = "{wait}')

    def __enter__(self):
        self.hold.touch()
        self.process = self.repository.terminal.start("run", "--fresh", "--fail-on", "off")
        while not self.reached.exists():
            assert self.process.poll() is None, self.process.communicate()
            time.sleep(0.02)

    def __exit__(self, *failure):
        self.hold.unlink()
        output = self.process.communicate()
        assert self.process.returncode == 0, output


@pytest.fixture
def slow(repository, tmp_path):
    return Slow(repository, tmp_path)


def test_fixed_during_a_run_stays_fixed_until_a_later_run_reports_it(repository, slow):
    start(repository, {"app.py": QUERY}, slow.config)
    repository.run()
    with slow:
        decide(repository, "fixed")
    assert statuses(repository) == ["fixed"]
    repository.run()
    assert statuses(repository) == ["new"]


@pytest.mark.parametrize("known", [True, False], ids=["reopens", "brings"])
def test_an_older_commits_run_that_ends_last_leaves_deleted_code_closed(repository, slow, known):
    start(repository, {"app.py": QUERY, "other.py": CLEAN}, slow.config)
    if known:
        repository.run()
    with slow:
        repository.git("rm", "-q", "app.py")
        repository.commit()
        repository.run()
    assert statuses(repository) == ["fixed"]


def test_a_reset_to_before_a_fix_reopens_the_finding(repository):
    repository.terminal.env["GIT_COMMITTER_DATE"] = "2026-01-01T00:00:00Z"
    start(repository, {"app.py": SHELL})
    repository.run()
    del repository.terminal.env["GIT_COMMITTER_DATE"]
    repository.commit({"app.py": CLEAN})
    repository.run()
    repository.git("reset", "-q", "--hard", "HEAD~")
    repository.terminal("run", expect=1)
    assert statuses(repository) == ["new"]
