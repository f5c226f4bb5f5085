"""Code that only looks like a decided finding's is new, and code that only looks different keeps its decision."""

import pytest

from tests.gate.repositories import CLEAN, MODEL
from tests.gate.sarif_logs import result
from tests.gate.test_decisions import decide, listed, load, merge, start, statuses

pytestmark = pytest.mark.slow

HELPERS = "".join(f"def helper_{number}(value):\n    return value + {number}\n\n\n" for number in range(6)) + CLEAN
CONSTANT, TAINTED = '"1"', 'request.args["c"]'
REVIEWERS = pytest.mark.parametrize(("config", "sink"), [("", "eval"), (MODEL, "run_query")], ids=["scanner", "model"])


@pytest.fixture(autouse=True)
def configured(repository):
    repository.terminal.configure(repository.project)


def with_job(source, sink="eval", name="job", first=""):
    return f"{HELPERS}\n\ndef {name}(request):\n{first}    text = {source}\n    command = text\n    {sink}(command)\n"


def accept_on_main(repository, files, config=""):
    start(repository, files, config)
    repository.run()
    decide(repository, "accepted")


def accept_on_branch(repository, files, name="feature"):
    repository.branch(files, name)
    repository.check(1)
    decide(repository, "accepted")


@REVIEWERS
def test_two_branches_that_add_one_line_with_other_inputs_have_two_findings(repository, config, sink):
    start(repository, {"app.py": HELPERS}, config)
    accept_on_branch(repository, {"app.py": with_job(CONSTANT, sink)}, "harmless")
    repository.branch({"app.py": with_job(TAINTED, sink)}, "hostile")
    assert len(repository.check(1)) == 1
    merge(repository, "hostile")
    assert statuses(repository) == ["new"]
    repository.branch({"app.py": "# Jobs\n" + with_job(TAINTED, sink)}, "later")
    assert repository.check(0) == []
    merge(repository, "later")
    assert statuses(repository) == ["new"]


def test_that_holds_outside_a_function_too(repository):
    start(repository, {"app.py": "import sys\n"})
    accept_on_branch(repository, {"app.py": 'import sys\ncommand = "1"\neval(command)\n'}, "harmless")
    repository.branch({"app.py": "import sys\ncommand = sys.argv[1]\neval(command)\n"}, "hostile")
    assert repository.check(1) == ["app.py:3"]


@REVIEWERS
def test_deleted_code_that_returns_with_other_inputs_is_new(repository, config, sink):
    accept_on_main(repository, {"app.py": with_job(CONSTANT, sink)}, config)
    repository.commit({"app.py": HELPERS})
    repository.run()
    repository.branch({"app.py": with_job(CONSTANT, sink)}, "restored")
    assert repository.check(0) == []
    repository.branch({"app.py": with_job(TAINTED, sink)})
    assert len(repository.check(1)) == 1
    repository.git("checkout", "-q", "main")
    repository.commit({"app.py": "# Jobs\n" + with_job(TAINTED + ".strip()", sink)})
    repository.run()
    assert statuses(repository) == ["accepted", "new"]


@REVIEWERS
def test_a_decision_survives_a_squash_onto_a_renamed_file(repository, config, sink):
    start(repository, {"app.py": HELPERS}, config)
    accept_on_branch(repository, {"app.py": with_job(CONSTANT, sink)})
    repository.git("checkout", "-q", "main")
    repository.git("mv", "app.py", "jobs.py")
    repository.commit()
    repository.git("merge", "-q", "--squash", "feature")
    repository.commit({"jobs.py": with_job(CONSTANT, sink, first="    started = log(request, command=1)\n")})
    repository.git("branch", "-qD", "feature")
    repository.run()
    assert statuses(repository) == ["accepted"]


def test_a_stacked_branch_that_renames_the_code_does_not_fail_the_one_below(repository):
    start(repository, {"other.py": CLEAN})
    accept_on_branch(repository, {"app.py": with_job(CONSTANT)})
    repository.git("checkout", "-qb", "stacked")
    repository.git("mv", "app.py", "jobs.py")
    repository.commit({"jobs.py": with_job(CONSTANT, name="nightly")})
    assert repository.check(0) == []
    repository.git("checkout", "-q", "feature")
    assert repository.check(0) == []


def test_a_function_that_was_named_after_what_it_calls_can_be_renamed(repository):
    code = "import pickle\n\n\ndef {}(file):\n    return pickle.load(file)\n"
    accept_on_main(repository, {"app.py": code.format("load")})
    repository.branch({"app.py": code.format("load_model")})
    assert repository.check(0) == []


@REVIEWERS
def test_a_formatter_may_join_strings_but_a_query_may_not_lose_its_quotes(repository, config, sink):
    def code(query):
        return {"app.py": f"def find(name):\n    {sink}({query})\n"}

    accept_on_main(repository, code("""\n        "id IN "\n        f"('{escape(name)}')"\n    """), config)
    repository.branch(code('''f"id IN ('{escape(name)}')"'''), "formatted")
    assert repository.check(0) == []
    merge(repository, "formatted")
    assert statuses(repository) == ["accepted"]
    repository.branch(code('f"id IN ({escape(name)})"'), "unquoted")
    assert repository.check(1) == ["app.py:2"]


def import_evals(repository, code, *flags):
    """Of a tool that quotes the line, and names no function."""
    repository.commit({"app.py": code})
    lines = enumerate(code.splitlines(), 1)
    load(repository, *(result(line=number, code=line) for number, line in lines if "eval(" in line), flags=flags)
    found = repository.terminal("findings", "list", "--all-branches", "--json").json["findings"]
    return sorted((finding["status"], finding["location"]["line"]) for finding in found)


@pytest.mark.parametrize("status", ["accepted", "false_positive"])
def test_an_imported_decision_keeps_to_its_function(repository, status):
    job = 'def job():\n    command = "1"\n    eval(command)\n'
    view = "def view(request):\n    command = request.body\n    eval(command)\n"
    import_evals(repository, job)
    decide(repository, status)
    renamed = job.replace("job", "nightly")
    assert import_evals(repository, "\n" + renamed) == [(status, 4)]
    assert import_evals(repository, "\n" + view + renamed) == [(status, 7), ("new", 4)]
    import_evals(repository, "\n\n\n\n" + view.replace("view", "page").replace("body", "url"))
    assert len(listed(repository, "--actionable")) == 1


def test_an_imported_decision_does_not_cover_that_text_in_another_branchs_function(repository):
    import_evals(repository, with_job(CONSTANT), "--branch", "harmless")
    [(finding_id, _)] = listed(repository, "--all-branches")
    repository.terminal("findings", "triage", finding_id, "--status", "accepted")
    found = import_evals(repository, with_job(TAINTED, name="view"), "--branch", "hostile")
    assert [status for status, _ in found] == ["accepted", "new"]


def import_unquoted_evals(repository, code, shift=0):
    """Of a tool that gives only a rule, a message and a line."""
    repository.terminal.write({"app.py": code})
    lines = enumerate(code.splitlines(), 1 + shift)
    load(repository, *(result(line=number) for number, line in lines if "eval(" in line))
    found = repository.terminal("findings", "list", "--json").json["findings"]
    return sorted((finding["status"], finding["location"]["line"]) for finding in found)


@pytest.mark.parametrize("status", ["accepted", "false_positive"])
def test_a_decision_on_an_unquoted_result_keeps_to_the_checkouts_code(repository, status):
    job = 'def job():\n    eval("1")\n    return 1\n'
    view = "def view(request):\n    eval(request.body)\n"
    repository.commit({"app.py": job})
    import_unquoted_evals(repository, job)
    decide(repository, status)
    assert import_unquoted_evals(repository, job, shift=1) == [(status, 3)]  # a log of some other commit
    assert import_unquoted_evals(repository, job) == [(status, 2)]
    renamed = "\n" + job.replace("job", "nightly")
    assert import_unquoted_evals(repository, renamed) == [(status, 3)]
    assert import_unquoted_evals(repository, "\n" + view) == [(status, 3), ("new", 3)]
