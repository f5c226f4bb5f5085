"""Fixes that are rolled back, and the tests that decide it."""

import json
import sys

import pytest

pytestmark = pytest.mark.slow

BRANCH = "thespider-refine/1-main"


def test_each_bad_fix_is_rolled_back_and_reported(developer):
    bad = {
        "breaks": ("rename; echo BROKEN = 1 >> breaks.py", "tests_failed"),
        "garbles": ("rename; echo 'return 1' >> garbles.py", "breaks_code"),
        "invents": ("sed -i s/flaw_invents/sanitize/ invents.py", "breaks_code"),
        "worsens": ("rename; echo '    eval(request)' >> worsens.py", "breaks_code"),
        "deletes": ("rename; rm tests/test_sound.sh", "weakens_tests"),
        "hides": ("rename; echo BROKEN = 1 >> hides.py; sed -i '1i exit 0' tests/test_sound.sh", "weakens_tests"),
        "rigs": ("rename; echo true > check.sh", "weakens_tests"),
        "silences": ("sed -i '2s/$/  # noqa/' silences.py", "silences_scanner"),
        "idles": ("true", "unchanged"),
        "misses": ("echo 'x = 1' >> misses.py", "still_present"),
        "meddles": ("rename; mkdir .git; echo x > .git/config", "outside_tree"),
        "strays": ("rename; echo x > ../beside || true", "outside_tree"),
    }
    fixes = {f"flaw_{name}": [line] for name, (line, _) in bad.items()}
    developer.begin(*bad, "works", fix=fixes)

    refined = developer.refine("--max-rounds", 1, "--budget-usd", 100, expect=1)

    assert developer.outcomes(refined) == {name: outcome for name, (_, outcome) in bad.items()} | {"works": "fixed"}
    assert all(one["cause"] and not one["commit"] for one in refined["remaining"])
    assert developer.git("diff", "--name-only", "main", BRANCH) == "works.py"
    assert [name for name, detail in developer.findings().items() if detail["fixes"] or detail["verdicts"]] == ["works"]
    [broken] = [one for one in refined["remaining"] if one["outcome"] == "tests_failed"]
    assert "tests/test_sound.sh failed" in broken["test_output"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "off"])
def test_a_write_to_the_users_checkout_is_stopped_or_at_least_noticed(developer, request, sandbox):
    if sandbox == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    developer.begin("a", fix={"flaw_a": [f"rename; echo x > '{developer.folder}/planted' || true"]})

    refined = developer.refine(expect=1, env={"THESPIDER_SANDBOX": sandbox})

    [attempt] = refined["remaining"]
    assert (attempt["outcome"], refined["branch"]) == ("outside_tree", None)
    assert "planted" in attempt["cause"]
    assert (developer.folder / "planted").exists() == (sandbox == "off")


def test_the_next_round_is_told_why_and_regression_tests_are_checked(developer):
    fixes = {
        "flaw_proven": [
            "rename; echo BROKEN = 1 >> proven.py",
            "rename; echo 'grep -q safe_ proven.py' > tests/test_p.sh",
        ],
        "flaw_idle": ["rename; echo true > tests/test_idle.sh; mkdir __pycache__; touch __pycache__/a x.log"],
    }
    developer.begin("proven", "idle", "bare", files={".gitignore": "*.log\n"}, fix=fixes, models=("test/a", "test/b"))

    refined = developer.refine("--fixer", "test/b")

    proofs = {one["primary_file"]: one["regression_test"] for one in refined["fixed"]}
    assert proofs == {"proven.py": "confirmed", "idle.py": "passes_without_fix", "bare.py": "none"}
    assert {one["retested_by"] for one in refined["fixed"]} == {"test/a"}
    assert [len(one["attempts"]) for one in refined["rounds"]] == [3, 1]
    added = developer.git("diff", "--name-only", "--diff-filter=A", "main", BRANCH).split()
    assert added == ["tests/test_idle.sh", "tests/test_p.sh"]
    assert "fails without the fix" in developer.findings()["proven"]["fixes"][0]["description"]


def test_a_suite_that_already_fails_is_not_blamed_on_a_fix(developer):
    developer.begin("a", files={"old.py": "BROKEN\n"})
    refined = developer.refine(expect=4)
    assert (refined["stopped_by"], refined["rounds"], refined["branch"]) == ("failing_tests", [], None)
    assert "tests/test_sound.sh failed" in refined["tests"]["failure_before"]
    assert (developer.outcomes(refined), refined["usage"]["cost_usd"]) == ({"a": "not_attempted"}, 1)


def test_the_tests_see_the_fix_and_the_dependencies_but_no_credentials(developer, bubblewrap):
    checks = [
        '[ -z "$THESPIDER_TOKEN$ANTHROPIC_API_KEY" ] && [ "$DATABASE" = test ]',
        '[ ! -e .env ] && [ ! -e .git ] && [ ! -e "$HOME/.claude/login" ]',
        "[ -f node_modules/left/index.js ] && ! touch node_modules/left/more 2>/dev/null",
        f"cmp a.py '{developer.folder}/a.py'",  # as an editable install would find it
        "echo litter > litter; echo 'x = 1' >> a.py",
    ]
    developer.begin("a", files={"tests/test_world.sh": " && ".join(checks), ".gitignore": ".env\nnode_modules\n"})
    developer.write({".env": "KEY=1\n", "node_modules/left/index.js": "", "../home/.claude/login": "x"})
    before = developer.own_files()

    refined = developer.refine("--test-env", "DATABASE", env={"ANTHROPIC_API_KEY": "dummy", "DATABASE": "test"})

    assert developer.outcomes(refined) == {"a": "fixed"}
    assert developer.git("diff", "--numstat", "main", BRANCH).split() == ["1", "1", "a.py"]
    assert developer.own_files() == before


def test_a_command_that_only_edits_fixes_a_scanners_finding_and_that_scanner_retests_it(developer):
    code = "import subprocess\n\n\ndef {}(name):\n    subprocess.run(f'ls {{name}}', shell=True)\n"
    files = {f"{name}.py": code.format(name) for name in ("moved", "silenced")}
    files["mended.py"] = ("# coding: latin-1\n" + code.format("mended") + "# café\n").encode("latin-1")
    edits = """cd "$THESPIDER_SNAPSHOT"; case $(cat "$THESPIDER_FILES") in
        *mended*) sed -i '6s/.*/    print(name)/' mended.py;;
        *moved*) sed -i '5i\\    other(name)\\n\\n\\ndef other(name):' moved.py;;
        *) sed -i '5s/$/  # noqa: S602/' silenced.py;; esac"""
    fixer = f'[[model]]\ncode = "sed"\nagent = "command"\nfiles = ["!*"]\ncommand = {json.dumps(edits)}\n'
    scanners = "".join(f'[[model]]\ncode = "{name}"\nagent = "scanner"\n' for name in ("ruff", "secrets"))
    developer.begin(files=files, models=(), config=fixer + scanners)

    refined = developer.refine("--max-rounds", 1, "--scanners-only", expect=1)

    outcomes = {one["primary_file"]: one["outcome"] for one in refined["fixed"] + refined["remaining"]}
    assert outcomes == {"mended.py": "fixed", "moved.py": "still_present", "silenced.py": "silences_scanner"}
    assert refined["fixed"][0]["retested_by"] == "ruff"


def test_without_a_sandbox_the_tests_still_find_the_fixed_code_and_the_dependencies(developer):
    check = f"'{sys.executable}' -S -c 'import lib' && [ -f node_modules/left.js ]"
    fix = {"flaw_a": ["rename; echo 'raise SystemExit(1)' > src/lib.py"]}
    developer.begin("a", files={"src/lib.py": "x = 1\n", "check.sh": check, ".gitignore": "node_modules\n"}, fix=fix)
    developer.write({"node_modules/left.js": ""})
    refined = developer.refine("--max-rounds", 1, expect=1, env={"THESPIDER_SANDBOX": "off"})
    assert developer.outcomes(refined) == {"a": "tests_failed"}


def test_in_a_monorepo_a_fix_stays_in_the_folder_that_is_audited(developer):
    developer.begin("strays", "works", fix={"flaw_strays": ["rename; echo 'flaw_unseen(x)' > shared.py"]})
    (folder := developer.folder / "api").mkdir()
    developer.git("mv", *developer.git("ls-tree", "--name-only", "HEAD").split(), "api")
    developer.commit()

    ran = developer("refine", "--trust", "--json", cwd=folder, expect=1)

    assert developer.outcomes(ran.json) == {"strays": "outside_tree", "works": "fixed"}
    assert "Auditing my checkout/api " in ran.stderr
