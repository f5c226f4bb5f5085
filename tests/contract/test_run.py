"""`run` with the default scanners, and with folders of every kind."""

import os

import pytest

from tests.support.reviewers import ScriptedReviewer

FLAWED = "import subprocess\n\n\ndef ping(host):\n    subprocess.call('ping ' + host, shell=True)\n"


def findings(terminal, **options):
    return terminal("findings", "list", "--json", **options).json["findings"]


@pytest.mark.slow
def test_a_new_user_gets_findings_with_no_set_up_and_nothing_written_to_the_folder(laptop):
    laptop.write({"app.py": FLAWED, "README.md": "# App\n"})
    summary = laptop("run", laptop.folder, cwd=laptop.home, expect=1).stdout
    [finding] = findings(laptop)
    assert "app.py:5" in summary
    assert "1 of them had only the secret scan: README.md" in summary
    assert f"cd '{laptop.folder}'" in summary
    assert f"thespider findings show {finding['id']}" in summary
    assert summary.splitlines()[-1].split()[:2] == ["thespider", "open"]
    assert sorted(path.name for path in laptop.folder.iterdir()) == ["README.md", "app.py"]
    assert not list((laptop.home / "thespider/snapshots").iterdir())


@pytest.mark.slow
def test_a_finding_keeps_its_id_through_a_second_run_a_formatter_and_a_move_and_closes_when_fixed(terminal):
    terminal.commit({"app.py": FLAWED})
    first = terminal("run", "--json", expect=1).json
    [finding] = first["verdict"]["findings"]
    assert (first["command"], first["coverage"]["reviewed"], first["usage"]["cost_usd"]) == ("run", 1, 0)
    assert "4 of 4 slices reused" in terminal("run", expect=1).stdout

    (terminal.folder / "app.py").unlink()
    formatted = FLAWED.replace("'", '"').replace("call(", "call(\n        ").replace("True)", "True,\n    )")
    terminal.commit({"lib/net.py": "import os\n" + formatted})
    assert "lib/net.py:6" in terminal("run", expect=1).stdout
    assert [(one["id"], one["status"]) for one in findings(terminal)] == [(finding["id"], "new")]

    terminal.commit({"lib/net.py": "def ping(host):\n    return host\n"})
    terminal("run")
    assert [one["status"] for one in findings(terminal)] == ["fixed"]


@pytest.mark.slow
def test_source_that_had_only_the_secret_scan_is_not_clean_unless_that_is_accepted(terminal):
    terminal.write({"app.lua": "load(input)()\n"})
    assert "1 source file had no reviewer beyond the secret scan: app.lua" in terminal("run", expect=4).stdout
    assert terminal("run", "--scanners-only", "--json").json["coverage"]["secrets_only"] == ["app.lua"]
    unscanned = terminal("run", "--scanners-only", "--profile=bugs", "--json", expect=4).json
    assert unscanned["coverage"]["failed"] == {"no_reviewer": ["app.lua"]}


def test_a_file_that_a_scanner_cannot_parse_is_not_reviewed(terminal):
    terminal.write({"good.py": "x = 1\n", "broken.py": "def (:\n"})
    coverage = terminal("run", "--json", expect=4).json["coverage"]
    assert (coverage["reviewed"], coverage["failed"]) == (1, {"unscannable": ["broken.py"]})


@pytest.mark.slow
def test_a_missing_path_an_empty_folder_and_a_malformed_config_name_the_cause(terminal):
    missing = terminal("run", "nowhere", "--json", expect=2)
    assert (missing.stdout, "'nowhere' does not exist" in missing.stderr) == ("", True)
    assert "it has no files" in terminal("run", expect=5).stderr
    terminal.write({"logo.png": b"\0\1"})
    assert "skipped as binary (1 file)" in terminal("run", expect=5).stderr
    terminal.write({"a.py": FLAWED, ".thespider/config.toml": 'project = "a/b"\n[[model]\n'})
    error = terminal("run", "--json", expect=5).json["error"]
    assert (error["code"], "line 2" in error["message"]) == ("invalid_file", True)


@pytest.mark.slow
def test_odd_names_and_submodules_in_a_repository_with_no_commit(terminal):
    names = ["a b.py", "-rf.py", "new\nline.py", "é✓.py", "$(x)'\".py", "\x1b[2J.py", "@a*[1].py"]
    terminal.git("init", "-q")
    terminal.write(dict.fromkeys([*names, os.fsdecode(b"caf\xe9.py"), "nested/inner.py"], FLAWED))
    terminal.git("init", "-q", "nested")
    terminal.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    assert "\x1b" not in terminal("run", expect=1).stdout
    assert {one["primary_file"] for one in findings(terminal)} == {*names, "caf\\xe9.py"}
    shown = terminal("campaigns", "list", "--json").json["campaigns"][0]
    coverage = terminal("campaigns", "show", shown["id"], "--json").json["coverage"]
    assert coverage["skipped"] == {"submodule": ["module/", "nested/"]}


@pytest.mark.slow
def test_a_subfolder_has_paths_from_the_root_and_closes_nothing_outside_it(terminal):
    terminal.commit({"a/app.py": FLAWED, "b/other.py": FLAWED})
    for subfolder, path in (("a", "a/app.py"), ("b", "b/other.py")):
        ran = terminal("run", subfolder, "--json", expect=1).json
        assert [one["primary_file"] for one in ran["verdict"]["findings"]] == [path]
    assert [one["status"] for one in findings(terminal)] == ["new", "new"]


@pytest.mark.slow
def test_excluding_a_file_does_not_close_its_findings(terminal, project):
    terminal.commit({"app.py": FLAWED, "other.py": "x = 1\n"})
    terminal.configure(project)
    terminal("run", expect=1)
    terminal.configure(project, 'exclude = ["app.py"]')
    terminal.commit()
    assert terminal("run", "--json").json["coverage"]["skipped"] == {"excluded": ["app.py"]}
    assert [one["status"] for one in findings(terminal)] == ["new"]


@pytest.mark.slow
def test_a_config_that_came_with_a_clone_runs_nothing_until_it_is_trusted(terminal, project, tmp_path):
    reviewer = ScriptedReviewer(tmp_path / "reviewer")
    terminal.commit(
        {"a.py": "x = 1\n", ".thespider/config.toml": f'project = "{project.selector}"\n{reviewer.table()}'}
    )
    assert terminal("run", "--json", expect=5).json["error"]["code"] == "untrusted_config"
    assert not reviewer.calls()
    terminal("run", "--trust")
    assert "a.py" in reviewer.seen()


@pytest.mark.slow
def test_a_pull_request_cannot_hide_source_by_its_size_or_by_a_comment(terminal):
    terminal.commit({"app.py": "x = 1\n", "big.py": "x = 1\n"})
    terminal.git("checkout", "-qb", "feature")
    terminal.commit({"app.py": FLAWED.replace("True)", "True)  # noqa: S602"), "big.py": FLAWED + "\n" * (16 << 20)})
    assert terminal("run", "--base=main", "--json", expect=1).json["coverage"]["failed"] == {"no_reviewer": ["big.py"]}


def test_a_dry_run_of_a_new_folder_creates_nothing(laptop):
    laptop.write({"app.py": FLAWED})
    planned = laptop("run", "--dry-run", "--json").json
    assert {one["model_code"] for one in planned["slices"]} == {"sast", "ruff", "secrets"}
    assert [path.name for path in (laptop.home / "thespider").iterdir()] == ["snapshots"]


@pytest.mark.slow
def test_detach_takes_only_a_commit_that_workers_can_fetch(terminal, project):
    terminal.commit({"app.py": FLAWED})
    terminal.configure(project)
    assert terminal("run", "--detach", "--json").json["campaign"]["pending"] == 4  # three scanners, and the history
    terminal.git("remote", "add", "origin", "https://git.example.com/app.git")
    assert "push" in terminal("run", "--detach", expect=5, env={"CI": ""}).stderr
    terminal.write({"app.py": "x = 1\n"})
    assert "uncommitted" in terminal("run", "--detach", expect=5).stderr


@pytest.mark.slow
def test_python_in_a_declared_encoding_gives_the_findings_of_its_utf_8_twin(terminal, project):
    def cited(path):
        reports = project.api.get(f"{project.path}/findings/{ids[path]}").json()["reports"]
        return {
            report["model_code"]: [report["title"], *(report["files"][0][key] for key in ("line", "quote", "excerpt"))]
            for report in reports
        }

    terminal.configure(project)
    words = {"latin-1": "café", "cp1252": "€uro", "shift_jis": "表示"}
    for encoding, word in words.items():
        text = f"# coding: {encoding}\n{FLAWED.replace('ping ', word)}".replace("\n", "\r\n")
        (terminal.folder / f"{encoding}.py").write_bytes(text.encode(encoding))
        (terminal.folder / f"{encoding}-twin.py").write_bytes(text.replace(encoding, "utf-8").encode())
    (terminal.folder / "wrong.py").write_bytes(b"# coding: ascii\nx = '\xe9'\n")
    (terminal.folder / "unknown.py").write_bytes(b"# coding: hex\nx = '\xe9'\n")
    failed = terminal("run", "--json", expect=1).json["coverage"]["failed"]
    assert failed == {"unscannable": ["unknown.py", "wrong.py"]}
    ids = {one["location"]["path"]: one["id"] for one in findings(terminal)}
    for encoding, word in words.items():
        assert cited(f"{encoding}.py") == cited(f"{encoding}-twin.py")
        assert [word in texts[-1] for texts in cited(f"{encoding}.py").values()] == [True, True]


def test_each_file_that_was_not_reviewed_has_its_cause(terminal):
    line = "console.log(1);\n"
    terminal.write(
        {"good.js": line, "broken.js": "function ( {\n", "big.js": line * 70_000, "huge.js": line * 1_100_000}
    )
    printed = " ".join(terminal("run", expect=4).stdout.split())
    assert "Reviewed 1 file" in printed
    assert "2 files (unscannable): big.js, broken.js sast could not read" in printed
    assert "big.js (it is larger than 1 MiB)" in printed
    assert "broken.js (line 1 does not parse)" in printed
    assert "1 source file (too large): huge.js" in printed
    assert "a scanner of your own" not in printed
