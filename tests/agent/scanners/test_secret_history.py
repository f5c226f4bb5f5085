"""What the secret scan finds in a repository's commits."""

import math
import threading
from contextlib import nullcontext
from itertools import count

import pytest

from tests.support.terminal import Terminal
from thespider.agent.runners.base import History
from thespider.agent.runners.scanners.secret_scan import commits
from thespider.agent.runners.scanners.secret_scan.history import scan_history
from thespider.agent.runners.scanners.secret_scan.search import Search
from thespider.agent.snapshot.pair import SnapshotPair
from thespider.agent.snapshot.scope import Scope
from thespider.schemas.secrets import WHOLE_HISTORY

RANDOM = "q7Rk2Lm9" + "Zx4Tb8Wc" + "1Vn6Hd3P" + "y5Gs0Jf7" + "Ua2E"
TOKEN = f't = "ghp_{RANDOM}"\n'
CLEAN = "t = None\n"


@pytest.fixture
def developer(tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_CACHE", str(tmp_path / "cache"))
    return Terminal(tmp_path / "code", tmp_path / "home")


@pytest.fixture
def scan_commits(developer, tmp_path):
    numbers = count()

    def scan(folder=developer.folder, *, subfolder="", exclude=(), base=None):
        scope = Scope.of(folder, folder / subfolder, exclude)
        workdir = tmp_path / f"snapshots{next(numbers)}"
        workdir.mkdir()
        snapshots = SnapshotPair.freeze(scope, workdir, merge_base=base)
        history = History(open_repository=lambda: nullcontext(scope.repository), rules=scope.rules, base=snapshots.base)
        return scan_history(history, snapshots.head, Search(threading.Event(), math.inf))

    return scan


def places(scan):
    return [(report.files[0].commit, report.files[0].path, report.files[0].line) for report in scan.reports]


def test_a_deleted_token_is_reported_once_with_its_commits_and_no_value_is_kept(developer, scan_commits, tmp_path):
    first = developer.commit({"a.py": TOKEN})
    developer.commit({"a.py": TOKEN + "x = 1\n"})
    assert scan_commits().reports == []  # the tree has it
    moved = developer.commit({"a.py": CLEAN, "b.py": "\n" + TOKEN})
    developer.commit({"b.py": CLEAN})
    scan = scan_commits()
    assert (places(scan), scan.rules) == ([(moved, "b.py", 2)], [WHOLE_HISTORY])
    assert f"Commit {first[:12]} first added it, to a.py" in scan.reports[0].evidence
    assert RANDOM not in repr(scan)
    assert not any(RANDOM.encode() in file.read_bytes() for file in (tmp_path / "cache").rglob("*.sqlite"))


def test_only_new_commits_are_read(developer, scan_commits, monkeypatch):
    added = developer.commit({"a.py": TOKEN})
    scan_commits()
    read = []
    list_changes = commits.list_changes
    monkeypatch.setattr(commits, "list_changes", lambda *given: read.extend(given[1]) or list_changes(*given))
    removed = developer.commit({"a.py": CLEAN})
    assert (places(scan_commits()), read) == ([(added, "a.py", 1)], [removed])


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.ps1", TOKEN.encode("utf-16")),
        ("new\nline é.txt", TOKEN.replace("\n", "\r")),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": ["password = \\"tr0ub4dor\\""]}]}'),
    ],
)
def test_any_text_is_read_whatever_the_attributes_say(developer, scan_commits, path, content):
    added = developer.commit({path: content, ".gitattributes": "* -diff\n"})
    developer.commit({path: CLEAN})
    assert places(scan_commits()) == [(added, path, 1)]


def test_each_key_under_one_header_is_found(developer, scan_commits):
    header = "-----BEGIN " + "PRIVATE KEY-----"
    old = [developer.commit({"id": f"{header}\n{RANDOM}{number:08}\n"}) for number in range(3)][:2]
    assert sorted(places(scan_commits())) == sorted((commit, "id", 1) for commit in old)


def test_a_token_that_only_a_merge_brought_is_found(developer, scan_commits):
    developer.commit({"a.py": CLEAN})
    developer.git("checkout", "-q", "-b", "side")
    developer.commit({"b.py": CLEAN})
    developer.git("checkout", "-q", "main")
    developer.git("merge", "-q", "--no-ff", "--no-commit", "side")
    merge = developer.commit({"a.py": TOKEN})
    developer.commit({"a.py": CLEAN})
    assert places(scan_commits()) == [(merge, "a.py", 1)]


def test_a_pull_request_answers_only_for_what_it_adds(developer, scan_commits):
    developer.commit({"old.py": TOKEN.replace("q7", "a1")})
    base = developer.commit({"old.py": CLEAN, "known.py": TOKEN.replace("q7", "b2")})
    added = developer.commit({"node_modules/a.js": TOKEN, "known.py": "  " + TOKEN.replace("q7", "b2")})
    developer.commit({"node_modules/a.js": CLEAN, "known.py": CLEAN})
    scan = scan_commits(base=base)
    assert (places(scan), scan.rules) == ([(added, "node_modules/a.js", 1)], [])


@pytest.mark.parametrize("scope", [{"exclude": ["private/"]}, {"subfolder": "app"}])
def test_a_scan_that_leaves_files_out_does_not_claim_the_whole_history(developer, scan_commits, scope):
    developer.commit({"private/a.py": TOKEN, "app/a.py": CLEAN})
    developer.commit({"private/a.py": CLEAN})
    scan = scan_commits(**scope)
    assert (scan.reports, scan.rules) == ([], [])
    assert len(scan_commits().reports) == 1


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_clone_that_lacks_the_history_neither_fetches_nor_fails(developer, scan_commits, tmp_path, option):
    developer.commit({"a.py": TOKEN})
    developer.commit({"a.py": CLEAN})
    developer.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "clone"
    developer.git("clone", "-q", option, developer.folder.as_uri(), clone)
    objects = sorted((clone / ".git/objects").rglob("*"))
    scan = scan_commits(clone)
    assert (scan.reports, scan.rules) == ([], [])
    assert sorted((clone / ".git/objects").rglob("*")) == objects
