import pytest

from tests.support.frozen import snapshot_of
from thespider.agent.audit.slicing import Slicer
from thespider.agent.runners.reviewers import Reviewers
from thespider.client.config import Config


@pytest.mark.parametrize("reason", ["unreadable", "too large", "not checked out"])
def test_source_that_cannot_be_read_is_not_clean(tmp_path, reason):
    snapshot = snapshot_of({"a.py": "x = 1\n"}, tmp_path)
    snapshot.manifest.skipped |= {"locked.py": reason, "locked.txt": reason}
    _, [failing] = Slicer(
        snapshot, Reviewers.from_config(Config(project="a/b"), "security", "quick"), "", None
    ).coverage()
    assert (failing.failure, [part.path for part in failing.files]) == ("no_reviewer", ["locked.py"])


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        ("lib", False),
        ("notes.txt", False),
        ("build/latest.log", False),
        ("missing", False),
        ("fixtures", True),
        ("web", True),
        ("vendor/old", True),
        ("submodule", True),
        ("old_link/inner", True),
        ("lib/../fixtures", True),
        (".", True),
        ("../checkout/fixtures", True),
        ("/proc/self/cwd/fixtures", True),
    ],
)
def test_a_pull_requests_link_to_a_folder_passes_only_if_all_source_in_it_is_reviewed(tmp_path, text, fails):
    snapshot = snapshot_of({"lib/a.py": "x = 1\n", "web/a.js": "x = 1\n", "notes.txt": "Notes\n"}, tmp_path)
    snapshot.manifest.links |= {"plugins": text, "old_link": "fixtures"}
    snapshot.manifest.skipped |= dict.fromkeys(snapshot.manifest.links, "symlink") | {
        "lib/__init__.py": "empty",
        "lib/__pycache__/": "ignored",
        "lib/logo.png": "binary",
        "build/": "ignored",
        "fixtures/inner/a.py": "excluded",
        "vendor/": "vendored",
        "submodule/": "submodule",
    }
    _, failing = Slicer(
        snapshot, Reviewers.from_config(Config(project="a/b"), "security", "quick"), "", {"plugins"}
    ).coverage()
    assert [part.path for one in failing for part in one.files] == ["plugins"] * fails
