"""What may count as a verified fix."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.terminal import Terminal
from thespider.agent.git.repository import Repository
from thespider.agent.refine import file_watch
from thespider.agent.refine.static_checks import StaticChecker
from thespider.agent.refine.test_runner import Suite, Untested
from thespider.agent.refine.work_tree import PLAIN, Edit, Version, WorkTree
from thespider.agent.snapshot.snapshot import Manifest, Snapshot
from thespider.server.db.migrate import MIGRATIONS

BRANCH = "thespider-refine/1-main"
UNCONFINED = {"THESPIDER_SANDBOX": "off"}
NODE = pytest.mark.needs("node")


def change_of(edits):
    def version(text):
        return None if text is None else Version(PLAIN, text.encode())

    return {path: Edit(*map(version, texts)) for path, texts in edits.items()}


def records(developer):
    return {name: [fix["status"] for fix in detail["fixes"]] for name, detail in developer.findings().items()}


@pytest.fixture(params=["bubblewrap", "off"])
def confinement(request):
    if request.param == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    return {"THESPIDER_SANDBOX": request.param}


@pytest.mark.slow
def test_only_a_tested_fix_is_verified(developer):
    developer.begin("a", "b", fix={"flaw_b": ["sed -i s/flaw_b/sanitize/ b.py"]})

    first = developer.ask("refine", "--max-rounds", 1, expect=1)
    assert developer.outcomes(first) == {"a": "fixed", "b": "breaks_code"}
    assert "Undefined name `sanitize`" in first["remaining"][0]["cause"]

    developer.script()
    assert "2 fixed (2 not tested)" in developer("refine", expect=1).stdout
    assert records(developer) == {"a": ["proposed"], "b": ["proposed"]}

    tested = developer.refine()
    assert (tested["branch"], [fix["verified"] for fix in tested["fixed"]]) == ("thespider-refine/2-main", [True] * 2)
    assert records(developer) == {"a": ["verified", "proposed"], "b": ["verified", "proposed"]}
    assert developer.ask("refine")["rounds"] == []


@pytest.mark.slow
def test_an_untested_fix_that_is_merged_closes_its_finding(developer):
    developer.begin("a")
    assert [fix["verified"] for fix in developer.ask("refine", expect=1)["fixed"]] == [False]
    developer.git("merge", "-q", BRANCH)
    developer("run")
    assert developer.statuses() == {"a": "fixed"}


@pytest.mark.slow
def test_untested_fixes_that_were_stored_as_verified_are_corrected(developer, project):
    developer.begin("a", "b", "c")
    developer("run", expect=1)
    stored = {
        "a": ("1", "Quotes it. No tests were run. Retested by ruff."),
        "b": ("1", "An earlier commit of this branch fixes it. Retested by ruff."),
        "c": ("2", "Quotes it. The tests pass. It has no regression test. Retested by ruff."),
    }
    for name, detail in developer.findings().items():
        fix = {"commits": [stored[name][0]], "branch": BRANCH, "description": stored[name][1]}
        project.api.post(f"{project.path}/findings/{detail['finding']['id']}/fixes", json=fix)

    project.workspace.server.connection.execute((MIGRATIONS / "0012_untested_fixes.sql").read_text())

    assert records(developer) == {"a": ["proposed"], "b": ["proposed"], "c": ["verified"]}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"a.py": ("x = 1\n", "x = (\n")}, "a.py does not parse"),
        ({"tool": ("#!/usr/bin/python3\n", "#!/usr/bin/python3\nquote(1)\n")}, "Undefined name `quote`"),
        ({"a.py": ("old(1)\n", "new(1)\n")}, "Undefined name `new`"),
        ({"a.py": ("old(1)\n", "old(1)\nold(2)\n")}, "Undefined name `old`"),
        ({"tests/test_a.py": (None, "check(1)\n")}, "Undefined name `check`"),
        ({"a.json": ("{}", "{,}")}, "a.json does not parse"),
        ({"a.toml": (None, "a = ")}, "a.toml does not parse"),
        ({"a.sh": ("true\n", "if true\n")}, "a.sh does not parse"),
        ({"tool": ("#!/usr/bin/env bash\n", "#!/usr/bin/env bash\nif true\n")}, "tool does not parse"),
        (
            {"a.ts": ("let a: number = 1\n", "let a: number = 1\nf(\n")},
            "a.ts does not parse: syntax error at or after line 2",
        ),
        ({"A.java": ("class A {}", "class A { void f() { g() } }")}, "A.java does not parse"),
        ({"A.cs": (None, "class A {")}, "A.cs does not parse"),
        ({"a.go": ("package a\n", "package a\nfunc f( {\n")}, "a.go does not parse"),
        ({"a.php": ("<?php f();", "<?php f(;")}, "a.php does not parse"),
        ({"a.rb": ("f\n", "def f\n")}, "a.rb does not parse"),
        ({"A.java": ("class A {", "class B {"), "B.cs": (None, "class B {}")}, None),
        ({"pod.yaml": ("a: b\n", "a: [b\n")}, "pod.yaml does not parse"),
        ({"stack.yml": ("a: b\n", "a: !Ref b\n---\nc: d\n")}, None),
        ({"chart/a.yaml": ("{{- if .a }}\nb: c\n", "{{- if .a }}\nb: d\n")}, None),
        ({".github/workflows/a.yml": (None, "on: push\njobs: 1\n")}, "zizmor could not read"),
        pytest.param({"a.js": ("import a from 'a'\n", "import a from 'a'\nf(\n")}, "does not parse", marks=NODE),
        pytest.param({"a.js": ("return 1\n", "import a from 'a'\n")}, None, marks=NODE),
        pytest.param({"a.js": ("f(<A />)\n", "g(<A />)\n"), "b.js": (None, "f(<B />)\n")}, None, marks=NODE),
        ({"a.py": ("old(1)\n", "import os\n\nold(os.sep)\n")}, None),
        ({"a.py": ("eval(input())\n", None), "b.py": (None, "eval(input())\n")}, None),
        ({"a.py": ("print 1\n", "print 2\n"), "b.json": ("// a\n{}", "// b\n{}")}, None),
        ({"tests/test_a.py": (None, "eval(input())\n")}, None),
    ],
)
def test_only_what_a_change_newly_breaks_is_held_against_it(edits, cause, tmp_path):
    tree = Snapshot(tmp_path, Manifest())
    tests = frozenset(path for path in edits if path.startswith("tests/"))
    found = StaticChecker([], "security", threading.Event()).find_new_error(change_of(edits), tests, tree)
    assert cause in (found or "") if cause else found is None


@pytest.mark.slow
def test_with_no_sandbox_the_tests_run_only_if_the_user_says_so(developer, project, tmp_path):
    (programs := tmp_path / "programs").mkdir()
    for name in ("git", "sed", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    developer.begin("a")
    flags = "refine", "--yes", "--trust", "--test", f": > {tmp_path}/ran"

    refused = developer.ask(*flags, expect=5, env={"PATH": str(programs)})

    assert "THESPIDER_SANDBOX=off" in refused["error"]["message"]
    assert not (tmp_path / "ran").exists()
    assert project.api.get(f"{project.path}/campaigns").json() == []
    assert developer.outcomes(developer.ask(*flags, env={"PATH": str(programs)} | UNCONFINED)) == {"a": "fixed"}
    assert (tmp_path / "ran").exists()


@pytest.mark.slow
@NODE
@pytest.mark.parametrize("absolute", [False, True])
def test_an_npm_workspace_tests_the_fixed_code(developer, confinement, absolute):
    files = {".gitignore": "node_modules\n", "check.js": "require('plugin')\n"}
    for name in ("good", "bad"):
        files[f"packages/{name}/package.json"] = json.dumps({"name": f"@own/{name}"})
        files[f"packages/{name}/index.js"] = f"exports.handle = (request) => flaw_{name}(request)\n"
    developer.begin(files=files, fix={"flaw_bad": ["rename; echo 'throw 1' >> packages/bad/index.js"]})
    developer.write({"node_modules/plugin/index.js": "require('@own/good'); require('@own/bad')\n"})
    (scope := developer.folder / "node_modules/@own").mkdir()
    for name in ("good", "bad"):
        (scope / name).symlink_to((developer.folder if absolute else Path("../..")) / "packages" / name)
    before = developer.own_files()

    refined = developer.ask("refine", "--test", "node check.js", "--max-rounds", 1, expect=1, env=confinement)

    assert developer.outcomes(refined) == {"good": "fixed", "bad": "tests_failed"}
    assert developer.own_files() == before


@pytest.mark.slow
@NODE
def test_a_test_of_a_package_that_was_installed_as_a_copy_does_not_count(developer, confinement):
    files = {".gitignore": "node_modules\n", "web/check.js": "require('own')\n", "lib/package.json": '{"name": "own"}'}
    developer.begin(files=files | {"lib/index.js": "exports.handle = (request) => flaw_a(request)\n"})
    shutil.copytree(developer.folder / "lib", developer.folder / "web/node_modules/own")
    refined = developer.ask("refine", "--test", "node web/check.js", expect=1, env=confinement)
    assert developer.outcomes(refined) == {"a": "untested"}


def python_project(developer):
    """Gives the folder of its environment's packages."""
    files = {f"lib/shop/{name}.py": f"def handle(request):\n    flaw_{name}(request)\n" for name in ("good", "bad")}
    files |= {"lib/shop/__init__.py": "from shop import bad, good\n", ".gitignore": ".venv\n__pycache__\n"}
    developer.begin(files=files, fix={"flaw_bad": ["rename; echo 'raise OSError' >> lib/shop/bad.py"]})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", developer.folder / ".venv"], check=True)
    return next(developer.folder.glob(".venv/lib/*/site-packages"))


@pytest.mark.slow
def test_an_editable_install_tests_the_fixed_code(developer, confinement):
    (python_project(developer) / "shop.pth").write_text(f"{developer.folder}/lib\n")
    test = ".venv/bin/python -c 'import shop'"
    refined = developer.ask("refine", "--test", test, "--max-rounds", 1, expect=1, env=confinement)
    assert developer.outcomes(refined) == {"good": "fixed", "bad": "tests_failed"}


@pytest.mark.slow
def test_a_test_of_an_installed_copy_does_not_count(developer, confinement):
    packages = python_project(developer)
    shutil.copytree(developer.folder / "lib/shop", packages / "shop")
    refined = developer.ask("refine", "--test", ".venv/bin/python -c 'import shop'", expect=1, env=confinement)
    assert (developer.outcomes(refined), refined["branch"]) == ({"good": "untested", "bad": "untested"}, None)
    assert "site-packages/shop" in refined["remaining"][0]["cause"]


@pytest.mark.slow
def test_a_test_that_finds_another_way_into_the_checkout_does_not_count(developer):
    (python_project(developer) / "shop.pth").write_text(f"{developer.folder}/lib\n")
    test = ".venv/bin/python -I -c 'import shop'"  # which ignores PYTHONPATH, and later reads only compiled files
    refined = developer.ask("refine", "--test", test, expect=1, env=UNCONFINED)
    assert (developer.outcomes(refined), records(developer)["bad"]) == ({"good": "untested", "bad": "untested"}, [])


def test_where_opening_a_file_cannot_be_seen_the_tests_must_need_the_fixed_one(tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_SANDBOX", "off")
    monkeypatch.setattr(file_watch.sys, "platform", "darwin")
    user = Terminal(tmp_path / "checkout", tmp_path / "home")
    head = user.commit({"a.sh": "true\n"})
    repository, fix = Repository.discover(user.folder), change_of({"a.sh": ("true\n", "true; true\n")})
    tree = WorkTree(repository, head, tmp_path / "work")

    def failure(command):
        suite = Suite(command=command, repository=repository, subfolder="", stop=threading.Event())
        return suite.check_baseline(tree) or suite.check_fix(tree, fix, fix)

    assert failure("sh a.sh") is None
    with pytest.raises(Untested):
        failure(f"sh {user.folder}/a.sh")
