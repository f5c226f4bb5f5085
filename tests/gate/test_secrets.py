"""A credential's finding, from its commit to its rotation."""

import json
import shutil

import pytest

from tests.gate.repositories import CONFIG, places
from thespider.client.home import cache_folder

pytestmark = pytest.mark.slow

RANDOM = "q7Rk2Lm9" + "Zx4Tb8Wc" + "1Vn6Hd3P" + "y5Gs0Jf7" + "Ua2E"
TOKEN = f'first = "ghp_{RANDOM}"\n'
OTHER = f'first = "ghp_{RANDOM[::-1]}"\n'
CLEAN = "first = None\n"
SECRETS = '[[model]]\ncode = "secrets"\nagent = "scanner"\n'


def states(repository):
    return sorted((finding["status"], finding["location"]["path"]) for finding in repository.findings())


def test_a_committed_token_stays_open_until_it_is_rotated_and_reopens_only_in_the_tree(repository):
    added = repository.main({"a.txt": TOKEN}, SECRETS)
    repository.run()
    repository.git("rm", "-q", "a.txt")
    repository.commit({"b.txt": CLEAN})
    repository.run()
    [finding] = repository.findings()
    assert (finding["status"], finding["canonical_title"]) == ("new", f"Hard-coded GitHub token, in commit {added[:7]}")
    [retest] = repository.terminal("findings", "retest", finding["id"], "--trust", "--json", expect=1).json["retests"]
    assert (retest["verdict"], retest["finding"]["status"]) == ("still_present", "new")
    assert RANDOM not in repository.terminal("findings", "export").stdout

    repository.triage("fixed")
    repository.run()
    assert states(repository) == [("fixed", "a.txt")]
    repository.commit({"b.txt": TOKEN})
    repository.run()
    assert states(repository) == [("new", "b.txt")]


def test_a_token_that_no_commit_holds_closes_when_it_goes(repository):
    repository.main({"a.txt": CLEAN}, SECRETS)
    repository.terminal.write({"a.txt": TOKEN})
    repository.run()
    repository.commit({"a.txt": OTHER})
    repository.run()
    assert states(repository) == [("fixed", "a.txt"), ("new", "a.txt")]
    repository.terminal.write({"a.txt": CLEAN})
    repository.git("commit", "-q", "--amend", "--allow-empty", "-am", "Rewritten")
    repository.run()
    assert states(repository) == [("fixed", "a.txt"), ("fixed", "a.txt")]


def test_a_replaced_token_keeps_its_finding_and_its_dismissal(repository):
    repository.main({"a.txt": TOKEN}, SECRETS)
    repository.run()
    repository.triage("false_positive")
    repository.commit({"a.txt": OTHER})
    repository.run()
    by_status = {finding["status"]: finding["canonical_title"] for finding in repository.findings()}
    assert by_status.keys() == {"false_positive", "new"}
    assert by_status["new"] == "Hard-coded GitHub token"


def test_a_tokens_copies_are_one_finding_and_another_copy_fails_the_gate(repository):
    repository.main({"a.txt": TOKEN + OTHER.replace("\n", " ") + TOKEN, "b.txt": TOKEN}, SECRETS)
    repository.run()
    assert len(repository.findings()) == 2
    repository.branch({"b.txt": "\n" + TOKEN})
    assert repository.check(expect=0) == []
    repository.commit({"c.txt": TOKEN.replace("first", "copy")})
    assert len(repository.check(expect=1)) == 1
    assert len(repository.findings()) == 2


def test_a_token_that_a_pull_request_adds_and_deletes_fails_it_until_it_is_rotated(repository):
    repository.main({"a.txt": CLEAN}, SECRETS)
    repository.branch({"a.txt": TOKEN})
    assert repository.check(expect=1) == ["a.txt:1"]
    repository.commit({"a.txt": CLEAN})
    assert repository.check(expect=1) == ["a.txt:1"]
    repository.triage("fixed")
    assert places(repository.gate("--base", "main", "--commit", "HEAD", expect=0)) == []
    repository.commit({"b.txt": CLEAN})
    assert repository.check(expect=0) == []


def test_a_run_that_cannot_see_the_commit_closes_nothing(repository, tmp_path):
    repository.main({"app/a.txt": TOKEN, "app/b.txt": CLEAN}, SECRETS)
    repository.run()
    repository.git("rm", "-q", "app/a.txt")
    repository.commit()
    clone = tmp_path / "clone"
    repository.git("clone", "-q", "--depth=1", repository.terminal.folder.as_uri(), clone)
    shallow = repository.terminal("run", "--trust", cwd=clone, expect=None)
    assert "shallow, so the secret scan sees only 1 commit" in shallow.stderr
    [finding] = repository.findings()
    repository.terminal("findings", "retest", finding["id"], "--trust", cwd=clone, expect=1)
    shutil.rmtree(clone / ".git")
    repository.run(cwd=clone)
    repository.commit({CONFIG: repository.config(f'exclude = ["a.txt"]\n{SECRETS}')})
    repository.run()
    assert states(repository) == [("new", "app/a.txt")]


def test_gitleaks_results_join_the_finding_of_their_credential(repository):
    commit = repository.main({"a.txt": TOKEN}, SECRETS)
    repository.run()
    leaks = []
    for path, value in [("a.txt", RANDOM), ("old.txt", RANDOM), ("a.txt", RANDOM[::-1])]:
        secret = {"Match": f"ghp_{value}", "Secret": f"ghp_{value}"}
        leaks.append({"RuleID": "github-pat", "File": path, "StartLine": 1, "Commit": commit, **secret})
    for _ in range(2):
        repository.terminal("import", "--trust", "-", input=json.dumps(leaks))
    assert sorted(finding["models"] for finding in repository.findings()) == [["gitleaks"], ["gitleaks", "secrets"]]
    assert RANDOM not in repository.terminal("findings", "export").stdout


def test_no_other_report_and_no_scanners_cache_holds_a_token_that_stands_near_a_flaw(repository, tmp_path):
    key_line = RANDOM[::-1] * 2
    code = f"""import subprocess
from flask import Flask, request
app = Flask(__name__)
@app.route("/")
def ping():
    host = request.args.get("host", "ghp_{RANDOM}")
    padding = "{" " * 360}pnu_{RANDOM.swapcase()}"
    subprocess.call("ping " + host + " pnu_{RANDOM.swapcase()}", shell=True)
KEY = '''-----BEGIN {"PRIVATE"} KEY-----
{key_line}
'''
"""
    repository.main({"app.py": code})
    repository.run(env={"THESPIDER_CACHE": str(_cache_with_engine(tmp_path))})
    export = repository.terminal("findings", "export").stdout
    reports = [report for finding in json.loads(export)["findings"] for report in finding["reports"]]
    steps = [cited["quote"] for report in reports for cited in report["files"] if cited.get("step")]
    assert 'host = request.args.get("host", "[REDACTED]")' in steps
    kept = [file.read_bytes() for file in (tmp_path / "cache/results").iterdir()]
    for part in (RANDOM[:12], RANDOM.swapcase()[:12], key_line[:12]):
        assert part not in export
        assert not any(part.encode() in content for content in kept)
    assert not list(tmp_path.rglob("cited/*"))


def _cache_with_engine(tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir()
    for engine in cache_folder().glob("semgrep-*"):
        (cache / engine.name).symlink_to(engine)
    return cache
