"""A repository's work trees are one project."""

import shutil

import pytest

from thespider.client.config import folder_key

FLAWED = {"a.py": "def f(x):\n    return eval(x)\n"}

pytestmark = pytest.mark.slow


def dismiss_all(terminal, cwd=None):
    for finding in terminal("run", "--json", expect=1, cwd=cwd).json["verdict"]["findings"]:
        terminal("findings", "triage", finding["id"], "--status=false_positive", "--reason", "constant", cwd=cwd)


def linked(terminal, name="feature"):
    terminal.git("worktree", "add", "-q", folder := terminal.folder.with_name(name), "-b", name)
    return folder


def project_of(terminal, folder):
    return terminal("status", "--json", cwd=folder).json["config"]["project"]


def keep_as_earlier_versions_did(terminal, folder, project):
    configs = terminal.home / "thespider/projects"
    configs.mkdir(parents=True, exist_ok=True)
    text = f'server = "{project.workspace.server.url}"\nproject = "{project.selector}"\nproject_uid = "{project.uid}"\n'
    (configs / f"{folder_key(folder)}.toml").write_text(text)


def test_a_linked_work_tree_has_the_triage_of_the_main_one(terminal):
    terminal.commit(FLAWED)
    dismiss_all(terminal)
    feature = linked(terminal)
    terminal("run", cwd=feature)
    assert terminal("run", "--base=main", "--json", cwd=feature).json["project"]["slug"] == "checkout"


def test_triage_that_began_in_a_linked_work_tree_outlives_it(terminal):
    terminal.commit(FLAWED)
    dismiss_all(terminal, feature := linked(terminal))
    terminal("init", cwd=feature)
    terminal.git("worktree", "remove", "--force", feature)
    assert terminal("run", "--json").json["project"]["slug"] == "checkout"


def test_a_config_that_git_does_not_track_serves_every_work_tree(terminal, project):
    terminal.commit(FLAWED)
    terminal.configure(project)
    dismiss_all(terminal)
    assert terminal("run", "--json", cwd=linked(terminal)).json["project"]["id"] == project.id


def test_a_tracked_config_is_trusted_once_and_until_it_changes(terminal, project):
    terminal.configure(project)
    terminal.commit({"a.py": "x = 1\n"})
    terminal("run", cwd=(feature := linked(terminal)))
    with (feature / ".thespider/config.toml").open("a") as config:
        config.write('[[model]]\ncode = "ruff"\nagent = "scanner"\n')
    assert "is not trusted" in terminal("run", cwd=feature, expect=5).stderr


def test_the_work_trees_of_a_bare_repository_are_one_project(terminal, tmp_path):
    terminal.commit(FLAWED)
    terminal.git("clone", "-q", "--bare", ".", bare := tmp_path / "shop.git")
    for name in ("first", "second"):
        terminal.git("-C", bare, "worktree", "add", "-q", tmp_path / name)
    dismiss_all(terminal, tmp_path / "first")
    assert terminal("run", "--json", cwd=tmp_path / "second").json["project"]["slug"] == "shop"


def test_a_copy_of_a_work_tree_is_not_one(terminal, project, tmp_path):
    terminal.commit(FLAWED)
    keep_as_earlier_versions_did(terminal, terminal.folder, project)
    shutil.copytree(feature := linked(terminal), tmp_path / "copy")
    assert project_of(terminal, feature) == project.selector
    assert terminal("status", "--json", cwd=tmp_path / "copy").json["config"] is None


def test_the_project_that_an_earlier_version_made_for_a_work_tree_serves_the_main_one(terminal, project):
    terminal.commit(FLAWED)
    keep_as_earlier_versions_did(terminal, linked(terminal), project)
    assert project_of(terminal, terminal.folder) == project.selector


def test_a_work_tree_gives_up_its_earlier_project_unless_that_holds_triage(terminal, project, workspace):
    terminal.commit(FLAWED)
    untouched, triaged = linked(terminal, "untouched"), linked(terminal, "triaged")
    own = workspace.project("Triaged")
    keep_as_earlier_versions_did(terminal, triaged, own)
    dismiss_all(terminal, triaged)
    keep_as_earlier_versions_did(terminal, untouched, workspace.project("Untouched"))
    keep_as_earlier_versions_did(terminal, terminal.folder, project)
    dismiss_all(terminal)

    assert terminal("run", "--json", cwd=untouched).json["project"]["id"] == project.id
    assert project_of(terminal, untouched) == project.selector
    kept = terminal("run", "--json", cwd=triaged)
    assert kept.json["project"]["id"] == own.id
    assert "has triage of its own" in kept.stderr
