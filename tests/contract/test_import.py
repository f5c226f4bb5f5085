"""`import`."""

import json

import pytest

from tests.support.documents import document


def sarif(*messages, tool="Linter", **run):
    results = [
        {
            "ruleId": f"rule-{number}",
            "level": "error",
            "message": {"text": message},
            "locations": [
                {"physicalLocation": {"artifactLocation": {"uri": f"{number}.py"}, "region": {"startLine": 3}}}
            ],
        }
        for number, message in enumerate(messages)
    ]
    return json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool}}, "results": results, **run}]})


SEMGREP = json.dumps(
    {"results": [{"check_id": "eval", "path": "e.py", "start": {"line": 1}, "extra": {"message": "Use of eval"}}]}
)


def campaigns(agent):
    return agent.project.api.get(f"{agent.project.path}/campaigns").json()


def test_files_become_one_campaign_whose_findings_are_there_at_once(agent):
    agent.write({"a.sarif": sarif("First", "Second"), "b=c.json": SEMGREP})
    printed = agent.ask("import", "strict=a.sarif", "b=c.json", "--trust")
    assert printed["files"] == [
        {"file": "a.sarif", "model_code": "strict", "reports": 2, "skipped": 0, "failure": None},
        {"file": "b=c.json", "model_code": "semgrep", "reports": 1, "skipped": 0, "failure": None},
    ]
    assert (printed["campaign"]["slice_count"], printed["campaign"]["completed"]) == (2, 2)
    assert agent.ids(campaignId=printed["campaign"]["id"]).keys() == {"First", "Second", "Use of eval"}


def test_standard_input_is_a_file_and_fail_on_gives_a_verdict(agent):
    ran = agent("import", "-", "--trust", "--fail-on", "high", "--branch", "topic", input=sarif("First"), expect=1)
    assert ran.stdout.splitlines()[1].split()[2:] == ["1", "0", "ok"]
    assert agent.ids(branch="topic").keys() == {"First"}


def test_an_untrusted_config_uploads_nothing(agent):
    agent.write({"a.sarif": sarif("First")})
    assert agent.ask("import", "a.sarif", expect=5)["error"]["code"] == "untrusted_config"
    assert campaigns(agent) == []


def test_a_log_of_a_failed_tool_keeps_its_results_and_exits_4(agent):
    agent.write({"a.sarif": sarif("First", invocations=[{"executionSuccessful": False}])})
    ran = agent("import", "a.sarif", "--trust", "--json", expect=4)
    assert document(ran)["files"][0]["failure"] in ran.stderr
    assert agent.ids().keys() == {"First"}


@pytest.mark.slow
def test_only_a_complete_import_closes_what_it_no_longer_reports(agent):
    agent.write({"before.sarif": sarif("First", "Second"), "after.sarif": sarif("First")})
    agent("import", "before.sarif", "--trust")
    agent("import", "after.sarif", "--trust")
    assert agent.ids(status="new").keys() == {"First", "Second"}
    agent("import", "after.sarif", "--trust", "--complete")
    assert agent.ids(status="new").keys() == {"First"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (sarif("Cut")[:-9], "not valid JSON"),
        ("[" * 200_000, "nested too deeply"),
        (300 << 20, "limit of 256 MiB"),
    ],
    ids=["missing", "cut", "nested", "huge"],
)
def test_one_unreadable_file_stores_nothing(agent, content, cause):
    agent.write({"good.sarif": sarif("First")})
    if isinstance(content, int):
        with (agent.folder / "bad.sarif").open("wb") as sparse:
            sparse.truncate(content)
    elif content:
        agent.write({"bad.sarif": content})
    error = agent.ask("import", "good.sarif", "bad.sarif", "--trust", expect=5)["error"]
    assert error["code"] == "invalid_file"
    assert "bad.sarif" in error["message"] and cause in error["message"]
    assert campaigns(agent) == []


def test_a_nul_or_a_lone_surrogate_loses_nothing_else(agent):
    agent.write({"a.sarif": sarif("Before\x00after", "Left\ud800right", "Plain \U0001f577")})
    agent("import", "a.sarif", "--trust")
    assert set(agent.titles()) == {"Before\ufffdafter", "Left\ufffdright", "Plain \U0001f577"}


@pytest.mark.slow
def test_a_folder_with_no_config_becomes_a_project_only_for_a_readable_file(terminal, workspace):
    terminal.write({"a.sarif": sarif("First"), "bad.sarif": "no"})
    terminal("import", "bad.sarif", expect=5)
    assert workspace.owner.api.get("/v1/projects").json() == []
    terminal("import", "a.sarif")
    terminal("import", "a.sarif")
    assert document(terminal("findings", "list", "--json"))["summary"]["total"] == 1
    assert len(workspace.owner.api.get("/v1/projects").json()) == 1
    assert {path.name for path in terminal.folder.iterdir()} == {"a.sarif", "bad.sarif"}


@pytest.mark.slow
def test_a_first_import_sets_up_the_local_server(laptop):
    laptop.write({"a.sarif": sarif("First")})
    laptop("import", "a.sarif")
    assert "First" in laptop("findings", "list").stdout


@pytest.mark.slow
def test_a_log_with_a_file_that_its_tool_could_not_parse_is_not_complete(agent):
    place = {"physicalLocation": {"artifactLocation": {"uri": "0.py"}}}
    error = {"level": "error", "message": {"text": "syntax error"}, "locations": [place]}
    invocation = {"executionSuccessful": True, "toolConfigurationNotifications": [error]}
    agent.write({"first.sarif": sarif("Unsafe call"), "second.sarif": sarif(invocations=[invocation])})
    agent.ask("import", "--trust", "first.sarif", "second.sarif")
    [file] = agent.ask("import", "--trust", "--complete", "second.sarif", expect=4)["files"]
    assert "0.py: syntax error" in file["failure"]
    assert agent.titles("--status=new") == ["Unsafe call"]


@pytest.mark.slow
def test_in_a_monorepo_paths_are_stored_from_its_root_and_shown_from_the_working_folder(terminal):
    terminal.commit({"services/api/0.py": "\n\neval(x)\n"})
    api = terminal.folder / "services/api"
    terminal("init", cwd=api)
    for log in (sarif("Unsafe call"), sarif("Unsafe call").replace("0.py", (api / "0.py").as_uri())):
        campaign = terminal("import", "-", "--json", cwd=api, input=log).json["campaign"]["id"]
    [finding] = terminal("findings", "list", "--json", cwd=api).json["findings"]
    assert finding["location"] == {"path": "services/api/0.py", "line": 3}
    for arguments in (["findings", "list"], ["findings", "show", finding["id"]], ["wait", "--campaign", campaign]):
        assert "0.py:3" in terminal(*arguments, cwd=api, expect=None).stdout.split()


@pytest.mark.slow
def test_too_many_results_are_refused_before_anything_is_sent(terminal):
    terminal.write({"log.json": json.dumps({"results": [{"check_id": "r"}] * 250_001})})
    assert "at most 250,000 reports" in terminal("import", "log.json", expect=5).stderr
