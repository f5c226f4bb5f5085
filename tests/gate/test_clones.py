"""Pull requests in clones that hold less than the repository: shallow, partial, sparse, or with Git LFS."""

import hashlib

import pytest

from tests.gate.repositories import CLEAN, MORE, SHELL, places
from tests.support.terminal import Terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def shallow(repository, login, tmp_path):
    repository.main({"app.py": SHELL})
    repository.branch({"app.py": SHELL + MORE})
    repository.commit({"new.py": CLEAN + "eval(input())\n"})
    job = Terminal(tmp_path / "job", tmp_path / "job home", **login)
    job.git("clone", "-q", "--depth=1", f"file://{repository.terminal.folder}", ".")
    return job


def test_a_trusted_shallow_clone_is_deepened_without_obeying_its_git_config(shallow, tmp_path):
    marker = tmp_path / "obeyed"
    shallow.git("config", "remote.origin.uploadpack", f"touch {marker}; git-upload-pack")
    shallow.git("config", "core.alternateRefsCommand", f"touch {marker}")
    shallow.write({".git/hooks/reference-transaction": f"#!/bin/sh\ntouch {marker}\n"})
    head = shallow.commit({"unpushed.py": CLEAN})
    (shallow.folder / ".git/hooks/reference-transaction").chmod(0o755)
    shallow("trust", "--yes")

    shallow("run", "--base", "origin/main", "--fail-on", "off")

    gate = shallow("gate", "--base", "origin/main", "--commit", "HEAD", "--json", expect=1).json
    assert places(gate) == ["new.py:3"] and not marker.exists()
    assert (shallow.git("rev-parse", "HEAD"), shallow.git("rev-list", "--count", "HEAD")) == (head, "4")
    shallow.git("fsck", "--no-dangling")


def test_a_clone_stays_shallow_without_trust_in_a_dry_run_and_if_its_origin_is_gone(shallow, tmp_path):
    run = "run", "--base", "origin/main"
    assert "or pass --trust" in shallow(*run, expect=5).stderr
    assert "--unshallow" in shallow(*run, "--trust", "--dry-run", expect=5).stderr
    shallow.git("remote", "set-url", "origin", tmp_path / "gone")
    assert "could not be fetched" in shallow(*run, "--trust", expect=5).stderr
    assert shallow.git("rev-parse", "--is-shallow-repository") == "true"


def pointer(text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(text)}\n"


def test_a_text_file_in_git_lfs_is_reviewed_only_by_the_change_that_edits_it(repository):
    def planned(*flags):
        query = "SELECT files FROM slices WHERE root_id = %s"
        slices = repository.project.workspace.server.sql(query, repository.run(*flags))
        return {part["path"] for one in slices for part in one["files"]}

    texts = {"old.csv": "id\n1\n", "new.csv": "id\n2\n"}
    repository.main({"app.py": CLEAN, "old.csv": pointer(texts["old.csv"])})
    repository.branch({"app.py": CLEAN + MORE, "new.csv": pointer(texts["new.csv"])})
    repository.terminal.write(texts)  # as the filter checks them out
    assert planned("--base", "main") == {"app.py", "new.csv"}
    assert planned("--detach").isdisjoint(texts), "a daemon has only the pointers"


def test_unchanged_source_in_git_lfs_over_the_size_limit_fails_no_pull_request(repository):
    huge = "#" * (17 << 20)
    repository.main({"app.py": CLEAN, "huge.py": pointer(huge)})
    repository.branch({"app.py": CLEAN + MORE})
    repository.terminal.write({"huge.py": huge})
    repository.run("--base", "main")
    repository.commit({"huge.py": pointer(huge + "#")})
    repository.terminal.write({"huge.py": huge + "#"})
    repository.run("--base", "main", expect=4)


def test_a_change_outside_a_sparse_checkout_is_reviewed_from_gits_objects(repository):
    repository.main({"web/a.py": CLEAN, "api/old.py": SHELL})
    repository.branch({"api/new.py": CLEAN + "eval(input())\n"})
    repository.git("sparse-checkout", "set", "--sparse-index", "web", ".thespider")
    assert repository.check(expect=1) == ["api/new.py:3"]
    assert not (repository.terminal.folder / "api").exists()


@pytest.fixture
def clone(repository, login, tmp_path):
    """Clones a pull request with those flags. Its target has moved on since."""
    repository.main({"app.py": SHELL, "api/a.py": CLEAN})
    repository.branch({"app.py": SHELL + MORE, "api/a.py": CLEAN + "eval(input())\n"})
    repository.git("checkout", "-q", "main")
    repository.main({}, "# a remark\n")
    repository.git("config", "uploadpack.allowFilter", "true")

    def with_flags(*flags):
        job = Terminal(tmp_path / "job", tmp_path / "job home", **login)
        job.git("clone", "-q", "-b", "feature", *flags, f"file://{repository.terminal.folder}", ".")
        return job

    return with_flags


@pytest.mark.parametrize(
    "flags", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse", "--filter=blob:none --depth=1"]
)
def test_a_trusted_partial_clone_gets_what_it_lacks_without_obeying_its_git_config(clone, tmp_path, flags):
    job, marker = clone(*flags.split()), tmp_path / "obeyed"
    job.git("config", "remote.origin.uploadpack", f"touch {marker}; git-upload-pack")
    job("run", "--base", "origin/main", "--trust", "--fail-on", "off")
    gate = job("gate", "--base", "origin/main", "--commit", "HEAD", "--json", expect=1).json
    assert places(gate) == ["api/a.py:3"] and not marker.exists()
    job.git("fsck", "--no-dangling")


def test_ci_fetches_what_a_sparse_partial_clone_lacks(clone):
    job = clone("--filter=blob:none", "--sparse", "--depth=1")
    assert places(job("ci", "--base", "origin/main", "--json", expect=1).json) == ["api/a.py:3"]


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing_without_trust_and_says_why_it_stops(clone, tmp_path, kind):
    job = clone(f"--filter={kind}")
    objects = job.git("count-objects", "-v")
    assert "--trust" in job("run", "--base", "origin/main", expect=5).stderr
    job.git("remote", "set-url", "origin", tmp_path / "gone")
    assert "could not be fetched" in job("run", "--base", "origin/main", "--trust", expect=5).stderr
    assert job.git("count-objects", "-v") == objects


def test_source_that_a_sparse_partial_clone_lacks_is_not_clean(clone):
    job = clone("--filter=blob:none", "--sparse")
    job.git("sparse-checkout", "add", ".thespider")
    coverage = job("run", "--trust", "--fail-on", "off", "--json", expect=4).json["coverage"]
    assert coverage["failed"] == {"no_reviewer": ["api/a.py"]}
