import tomllib

import pytest

from tests.support.terminal import Terminal


def config(terminal):
    return tomllib.loads((terminal.folder / ".thespider/config.toml").read_text())


@pytest.mark.slow
def test_init_writes_a_trusted_config_with_the_default_scanners_and_can_be_repeated(terminal, workspace):
    created = terminal("init", "--json").json
    assert config(terminal) == {
        "server": workspace.server.url,
        "project": f"{workspace.slug}/checkout",
        "model": [{"code": code, "agent": "scanner"} for code in ("sast", "ruff", "zizmor", "secrets")],
    }
    terminal("trust")
    assert terminal("init", "--json").json["project"] == created["project"]
    assert "another project" in terminal("init", "--project", "some/other", expect=5).stderr


@pytest.mark.slow
def test_two_folders_of_one_name_are_two_projects_unless_one_joins(terminal, tmp_path):
    first = terminal("init", "--json").json["project"]
    for parent, arguments in (("a", ()), ("b", ("--project", first["selector"]))):
        folder = Terminal(tmp_path / parent / "checkout", terminal.home).folder
        assert (terminal("init", "--json", *arguments, cwd=folder).json["project"] == first) is bool(arguments)


def test_a_server_is_named_as_it_was_for_login(terminal, workspace):
    terminal("init", "--server", workspace.server.url.removeprefix("http://"))
    assert config(terminal)["server"] == workspace.server.url


def test_joining_a_project_that_does_not_exist_writes_nothing(terminal):
    assert terminal("init", "--project=no/such", "--json", expect=6).json["error"]["code"] == "project_not_found"
    assert not list(terminal.folder.iterdir())


@pytest.mark.slow
def test_init_after_a_run_keeps_the_project_and_its_findings(terminal):
    terminal.write({"a.py": "x = 1\n"})
    assert terminal("run", "--json").json["project"] == terminal("init", "--json").json["project"]


def test_a_model_is_added_to_an_existing_config_without_losing_its_comments(terminal, project):
    terminal.configure(project, "# Ask the security team first.")
    terminal("init", "--model=anthropic/claude-sonnet-5", env={"ANTHROPIC_API_KEY": "dummy", "PATH": "/nonexistent"})
    assert config(terminal)["model"][-1]["code"] == "anthropic/claude-sonnet-5"
    assert "# Ask the security team first.\n" in (terminal.folder / ".thespider/config.toml").read_text()


def test_init_does_not_write_through_a_symlink(terminal, tmp_path):
    (tmp_path / "outside").mkdir()
    (terminal.folder / ".thespider").symlink_to(tmp_path / "outside")
    assert "symlink" in terminal("init", expect=5).stderr
    assert not list((tmp_path / "outside").iterdir())
