import msgspec
import pytest

from tests.support.frozen import snapshot_of
from thespider.agent.audit.slicing import Slicer
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.builder import snapshot_work_tree
from thespider.agent.snapshot.skip_rules import SkipRules
from thespider.agent.worker.result_size import fit_in_request
from thespider.client.config import Config
from thespider.schemas.claims import SliceResult
from thespider.schemas.reports import Citation, Report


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
    snapshot = snapshot_of({"lib/a.py": "x = 1\n", "web/a.rs": "x = 1\n", "notes.txt": "Notes\n"}, tmp_path)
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


def whole_program_slice(snapshot, changed=None):
    reviewers = Reviewers.from_config(Config(project="a/b"), "security", "quick")
    [planned] = [one for one, _ in Slicer(snapshot, reviewers, "", changed).slices() if one.model_code == "sast"]
    return planned


def test_a_whole_program_is_one_slice_without_its_generated_files(tmp_path):
    files = {f"part{number}/a.js": "x = 1\n" for number in range(500)}
    snapshot = snapshot_of(files, tmp_path)
    snapshot.add("app.min.js", b"x=1", "blob", source=False, generated=True)
    assert {part.path for part in whole_program_slice(snapshot).files} == files.keys()


@pytest.mark.parametrize(
    ("own_code", "changed", "analyzed"),
    [
        (["app.js"], None, ["app.js"]),
        (["app.js"], {"static/carousel.js"}, ["static/carousel.js"]),
        ([], None, ["static/carousel.js"]),
    ],
)
def test_a_copied_library_is_analyzed_only_if_it_changes_or_is_all_the_code(tmp_path, own_code, changed, analyzed):
    folder = tmp_path / "shop"
    (folder / "static").mkdir(parents=True)
    (folder / "static/carousel.js").write_text("/*! Carousel v2.3.1 | MIT */\n" + "show(page);\n" * 400)
    for path in own_code:
        (folder / path).write_text("start();\n")
    snapshot = snapshot_work_tree(folder, None, SkipRules(), tmp_path / "snapshot")
    slicer = Slicer(snapshot, Reviewers.from_config(Config(project="a/b"), "security", "quick"), "", changed)
    assert [part.path for one, _ in slicer.slices() if one.model_code == "sast" for part in one.files] == analyzed
    coverage, failing = slicer.coverage()
    left_out = [] if "static/carousel.js" in analyzed else ["static/carousel.js"]
    assert (coverage.not_for_models.get("copied library", []), coverage.secrets_only, failing) == (
        left_out,
        left_out,
        [],
    )


def test_a_whole_programs_slice_is_reused_only_while_every_other_file_is_the_same(tmp_path):
    others = [{}, {"b.py": "x = 1\n"}, {"b.py": "x = 2\n"}, {"c.py": "x = 2\n"}, {}]
    slices = [whole_program_slice(snapshot_of({"a.py": "x = 1\n"} | other, tmp_path), {"a.py"}) for other in others]
    assert {part.path for one in slices for part in one.files} == {"a.py"}
    assert (len({one.reuse_key for one in slices}), slices[0].reuse_key) == (4, slices[-1].reuse_key)


def test_a_result_that_is_too_large_loses_its_least_severe_reports_and_their_files():
    reports = [Report(title="Flaw", severity=name, files=[Citation(path=name)]) for name in ("low", "high", "medium")]
    result = SliceResult(reports=reports, reviewed=["low", "high", "medium"], rules=["rule"])
    size = len(msgspec.json.encode(result))
    assert fit_in_request(result, size) is result
    cut = fit_in_request(result, size - 1)
    assert [report.severity for report in cut.reports] == cut.reviewed == ["high", "medium"]
    assert (cut.failure, cut.final) == ("invalid_output", True)
