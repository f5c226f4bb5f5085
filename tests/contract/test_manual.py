"""The manual's examples and schemas, `--help` and shell completion."""

import json

import jsonschema
import pytest

from tests.journeys.manual import blocks, paste
from tests.support.audits import Audit, planned, snapshot
from tests.support.documents import DOCS, document, validator

LISTING, WAITING = blocks("docs/cli-contract.md")


@pytest.mark.needs("jq", "bash")
@pytest.mark.slow
def test_the_manuals_list_examples_count_what_they_say(audited):
    *lines, page = paste(audited, LISTING).split("\n", 4)
    assert lines == ["3", "2", str(audited.injection), str(audited.keeper)]
    assert json.loads(page) == {"returned": 7, "total": 7, "truncated": False}


@pytest.mark.needs("jq", "bash")
@pytest.mark.slow
def test_the_manuals_wait_example_branches_on_the_exit_code(audited, agent):
    def said(who, campaign):
        return paste(who, WAITING, {'"$campaign"': campaign}).splitlines()[-1]

    cancelled = Audit(agent.project, snapshot(planned()))
    agent.project.api.post(f"{cancelled.path}/cancel").raise_for_status()
    assert said(audited, audited.second.id) == "clean"
    assert said(audited, audited.first.id) == "Missing check on refunds"
    assert said(agent, cancelled.id) == "1 slices failed"
    with pytest.raises(AssertionError, match="HTTP 404: campaign_not_found"):
        said(agent, audited.first.id)


@pytest.mark.parametrize("path", sorted(DOCS.glob("schemas/*.json")), ids=lambda path: path.name)
def test_each_schema_is_valid_and_in_the_manual(path):
    jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))
    assert f"schemas/{path.name}" in (DOCS / "cli-contract.md").read_text()


@pytest.mark.slow
def test_removing_or_retyping_any_field_breaks_the_schema(audited):
    def fields(value):
        for key, item in list(value.items()) if isinstance(value, dict) else ():
            yield value, key
            for inner in item[:1] if isinstance(item, list) else [item]:
                yield from fields(inner)

    for arguments in (["list", "--limit", 1], ["show", audited.fixed], ["packet", audited.fixed]):
        printed = audited.ask("findings", *arguments)
        is_valid = validator(printed["command"]).is_valid
        for holder, key in fields(printed):
            value = holder.pop(key)
            assert not is_valid(printed), key
            holder[key] = [[value]]
            assert not is_valid(printed), key
            holder[key] = value


@pytest.mark.slow
def test_runs_documents_fit_their_schema(terminal):
    terminal.commit({"app.py": "import subprocess\nsubprocess.call(input(), shell=True)\n"})
    assert document(terminal("run", "--dry-run", "--json"))["slices"]
    assert document(terminal("run", "--fail-on", "off", "--json"))["coverage"]["reviewed"] == 1
    terminal.git("clone", "-q", "--bare", ".", terminal.home / "origin.git")
    terminal.git("remote", "add", "origin", terminal.home / "origin.git")
    terminal.git("fetch", "-q")
    assert document(terminal("run", "--detach", "--json"))["detached"]


@pytest.mark.slow
def test_the_documents_of_campaigns_and_logins_fit_their_schemas(agent):
    audit, workspace = Audit(agent.project, snapshot(planned())), agent.project.workspace
    for arguments in (["trust", "--yes"], ["init"], ["status"], ["campaigns", "list"]):
        agent.ask(*arguments)
    for verb in ("cancel", "retry"):
        assert agent.ask("campaigns", verb, audit.id)["campaign"]["id"] == audit.id
    audit.work(lambda claim: [])
    [done] = agent.ask("campaigns", "show", audit.id)["slices"]
    assert agent.ask("campaigns", "show", audit.id, "--output", done["id"])["attempts"]
    assert agent.ask("logout")["logged_out"]
    assert agent.ask("login", workspace.server.url, input=workspace.owner.token)["login"]["scopes"]


@pytest.mark.slow
def test_the_documents_of_the_server_fit_their_schemas(laptop):
    laptop("init")
    for arguments in (["status"], ["backup", "b"], ["restore", "b", "--replace"], ["stop"], ["status"]):
        document(laptop("server", *arguments, "--json"))


@pytest.mark.parametrize("command", ["findings list", "findings triage", "findings export", "wait", "import"])
def test_help_has_examples(audited, command):
    assert f"  thespider {command} " in audited(*command.split(), "--help").stdout


@pytest.mark.needs("bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("thespider findings tr", "triage"),
        ("thespider-agent findings list --act", "--actionable"),
        ("thespider findings triage 1 --status w", "wont_fix"),
        ("thespider wait --fail-on critical,h", "critical,high"),
    ],
)
def test_bash_completes_commands_flags_and_values(audited, typed, offered):
    program, *words = typed.split()
    script = f"""eval "$(thespider completion bash)"; COMP_WORDS=({typed}); COMP_CWORD={len(words)}
        _{program.replace("-", "_")}_completion {program}; echo "${{COMPREPLY[@]}}" """
    assert audited.shell(script).stdout.split() == [offered]
