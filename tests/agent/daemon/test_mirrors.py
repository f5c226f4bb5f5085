import os
import threading

import pytest

from tests.support.terminal import Terminal
from thespider.agent.daemon.mirrors import Mirrors


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("THESPIDER_HOME", str(tmp_path / "daemon"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return Terminal(tmp_path / "my checkout", tmp_path / "home")


def use(url, megabytes=100):
    return Mirrors(megabytes, threading.Event()).use([str(url)])


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_mirror_follows_rewritten_and_deleted_branches_after_a_killed_fetch(user, hashes):
    user.git("init", "-q", f"--object-format={hashes}")
    first = user.commit({"app.py": "x = 1\n"})
    user.git("branch", "topic")
    with use(user.folder) as mirror:
        mirror.ensure_commit(first)
        (mirror.repository.root / "refs/heads/main.lock").touch()
    user.git("commit", "-q", "--amend", "-m", "Rewritten")
    user.git("branch", "-q", "-m", "topic", "topic/two")
    with use(user.folder) as mirror:
        mirror.update()
        assert (mirror.tip("main"), mirror.tip("topic/two")) == (user.git("rev-parse", "HEAD"), first)
        assert mirror.repository.commit("topic") is None


def test_past_the_limit_the_mirrors_unused_for_longest_go_and_none_that_is_in_use(user):
    user.commit({"noise": os.urandom(400_000)})
    folders = {}
    for name in "abcd":
        user.git("clone", "-q", "--bare", ".", user.home / name)
    with use(user.home / "a") as held:
        held.update()
        for name in "bcd":
            with use(user.home / name, megabytes=1) as mirror:
                mirror.update()
                folders[name] = mirror.repository.root
        assert held.tip("main")
    assert [name for name, folder in folders.items() if folder.exists()] == ["c", "d"]
