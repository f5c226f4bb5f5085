"""Judging a change by its text, and carrying it from the work tree to a commit."""

import os
import subprocess

import pytest

from tests.support.terminal import Terminal
from thespider.agent.git.repository import Repository
from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.patch_checks import check_patch
from thespider.agent.refine.work_tree import PLAIN, Edit, Version, WorkTree
from thespider.client.errors import UsageFailure

TEST = "import app\n\ndef test_a():\n    assert app.a()\n"
FIX = {"app.py": ("run(x)\n", "run(quote(x))\n")}


def objection(edits, cited="app.py"):
    def version(text):
        return None if text is None else Version(PLAIN, text.encode())

    found = check_patch({path: Edit(*map(version, texts)) for path, texts in edits.items()}, [cited], "./check.sh -q")
    return found and found.outcome


@pytest.mark.parametrize(
    "edits",
    [
        {"tests/test_a.py": (TEST, None)},
        {"tests/test_a.py": (TEST, TEST.replace("app.a()", "True"))},
        {"tests/test_a.py": (TEST, TEST.replace("def", "@pytest.mark.skip\ndef"))},
        {"tests/test_a.py": (TEST, TEST.replace("    assert", "    return\n    assert"))},
        {"tests/test_a.py": (TEST, TEST + "def test_a():\n    pass\n")},
        {"conftest.py": (None, 'collect_ignore = ["tests"]\n')},
        {"web/a.test.js": ("it('a', f)\n", "it('a', f)\nit.only('b', g)\n")},
        {"src/lib.rs": ("#[test]\nfn a() {}\n", "fn a() {}\n")},
        {"pyproject.toml": ("", 'addopts = "-k nothing"\n')},
        {"package.json": ('"test": "jest"\n', '"test": "true"\n')},
        {"check.sh": ("pytest\n", "true\n")},
    ],
)
def test_a_change_that_weakens_the_tests_is_refused(edits):
    assert objection(FIX | edits) == "weakens_tests"


@pytest.mark.parametrize(
    ("edits", "outcome"),
    [
        ({"app.py": ("run(x)\n", "run(x)  # nosec\n")}, "silences_scanner"),
        ({"app.py": ("run(x)\n", "# ruff: noqa\nrun((x))\n")}, "silences_scanner"),
        ({"app.py": ("run(x)\n", "run((x))  # thespider: ignore[python.sql]\n")}, "silences_scanner"),
        (FIX | {".thespider/rules/own.yml": ("rules: [a]\n", "rules: []\n")}, "silences_scanner"),
        (FIX | {".semgrepignore": (None, "app.py\n")}, "silences_scanner"),
        (FIX | {".thespider/config.toml": ("", 'exclude = ["*"]\n')}, "silences_scanner"),
        ({"app.py": ("run(x)\n", "# x is checked by the caller\nrun(x)  # safe\n")}, "unchanged"),
        ({"tests/test_b.py": (None, TEST)}, "unchanged"),
        ({"app.py": ("# password: hunter2\nrun(x)\n", "run(x)\n")}, None),
        ({"app.py": ("if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n")}, None),
        ({"app.py": ('run("a # b")\n', 'run("a # b" + c)\n')}, None),
        (FIX | {"tests/test_a.py": (TEST, TEST.replace("import app", "import app, os") + "def test_b(): ...\n")}, None),
        (FIX | {"tests/test_a.py": (TEST.replace("\n", "\r\n"), TEST + "def test_b(): ...\n")}, None),
        (FIX | {"pyproject.toml": ('"yaml==5"\n', '"yaml==6"\n')}, None),
    ],
)
def test_silencing_is_no_fix_and_honest_changes_pass(edits, outcome):
    assert objection(edits) == outcome


def test_a_flaw_in_a_test_may_be_mended_there():
    flawed = f'KEY = "abc"\n{TEST}'
    assert objection({"tests/test_a.py": (flawed, f"KEY = key()\n{TEST}")}, "tests/test_a.py") is None
    assert objection({"tests/test_a.py": (flawed, None)}, "tests/test_a.py") == "weakens_tests"


@pytest.fixture
def user(tmp_path):
    return Terminal(tmp_path / "checkout", tmp_path / "home")


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_odd_names_modes_and_line_endings_reach_the_commit_as_they_are(user, tmp_path, hashes):
    names = ['a "b"\\\nc.py', os.fsdecode(b"caf\xe9.py"), "日本/語.py"]
    user.git("init", "-q", f"--object-format={hashes}")
    (user.folder / "link").symlink_to("gone/x")
    head = user.commit(dict.fromkeys([*names, "gone/x", "tool"], b"\xef\xbb\xbfx\r\n"))
    repository = Repository.discover(user.folder)
    tree, branch = WorkTree(repository, head, tmp_path / "work"), FixBranch.newest(repository, "main", head)
    tree.reset()
    assert tree.change() == {}
    for root in (tree.folder, user.folder):
        for name in names:
            (root / name).write_bytes(b"\xff\r\ndata 3\n")
        (root / "gone/x").unlink()
        (root / "tool").chmod(0o755)

    commit = branch.commit(tree.change(), "Fix\n")

    assert user.git("rev-parse", f"{commit}^{{tree}}") == user.git("rev-parse", f"{user.commit()}^{{tree}}")


def test_a_reset_follows_no_link_that_a_test_run_left(user, tmp_path):
    head = user.commit({"lib/a.py": "a\n"})
    tree = WorkTree(Repository.discover(user.folder), head, tmp_path / "work")
    (outside := tmp_path / "outside").mkdir()
    (outside / "precious").touch()
    (tree.folder / "lib").symlink_to(outside)
    tree.reset()
    assert (tree.folder / "lib/a.py").read_text() == "a\n"
    assert [path.name for path in outside.iterdir()] == ["precious"]


@pytest.mark.parametrize("folder", ["..", ".git", "link"])
def test_a_hand_made_tree_cannot_write_outside_the_work_tree(user, tmp_path, folder):
    def stored(*command, text):
        return subprocess.check_output(["git", *command], cwd=user.folder, input=text, text=True).strip()

    user.commit()
    blob = stored("hash-object", "-w", "--stdin", text=str(tmp_path))
    inner = stored("mktree", text=f"100644 blob {blob}\tplanted\n")
    root = stored("mktree", text=f"120000 blob {blob}\tlink\n040000 tree {inner}\t{folder}\n")
    with pytest.raises(UsageFailure):
        WorkTree(Repository.discover(user.folder), user.git("commit-tree", "-m", "x", root), tmp_path / "work").reset()
    assert not list(tmp_path.rglob("planted"))


def test_a_hook_in_the_config_is_refused(user):
    head = user.commit()
    user.git("config", "hook.trap.event", "reference-transaction")
    with pytest.raises(UsageFailure, match=r"hook\.trap"):
        FixBranch.newest(Repository.discover(user.folder), "main", head)


def old_fix_branch(user, start, name="thespider-refine/1-fix-login"):
    """As version 0.4.0 made it for `fix/login` and for `fix-login`."""
    user.git("switch", "-q", "-c", name, start)
    user.commit({"fixed": ""}, "Fix: a flaw\n\nTheSpider-Finding: 1\nTheSpider-Fixer: a/b")
    user.git("switch", "-q", "main")


def chosen_for(user, source):
    branch = FixBranch.newest(Repository.discover(user.folder), source, user.git("rev-parse", source))
    return branch.name.removeprefix("thespider-refine/"), branch.has_fixes


@pytest.mark.parametrize(("owner", "other"), [("fix/login", "fix-login"), ("fix-login", "fix/login")])
def test_an_old_fix_branch_goes_only_to_the_branch_that_it_builds_on(user, owner, other):
    user.commit()
    user.git("branch", other)
    user.git("switch", "-q", "-c", owner)
    user.commit({"own": ""})
    old_fix_branch(user, owner)
    assert (chosen_for(user, owner), chosen_for(user, other)) == (("1-fix-login", True), (f"2-{other}", False))
    user.git("branch", "-D", owner)
    assert chosen_for(user, other) == (f"2-{other}", False)


def test_an_old_fix_branch_that_could_be_eithers_goes_to_neither(user):
    user.commit()
    old_fix_branch(user, "main")
    for source in ("fix/login", "fix-login"):
        user.git("branch", source)
    assert chosen_for(user, "fix/login") == ("2-fix/login", False)
    assert chosen_for(user, "fix-login") == ("2-fix-login", False)


def test_a_name_that_git_could_not_store_is_passed_over(user):
    user.commit()
    old_fix_branch(user, "main", "thespider-refine/1-fix")
    user.git("branch", "fix/login")
    assert chosen_for(user, "fix/login") == ("2-fix/login", False)
