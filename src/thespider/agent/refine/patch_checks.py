"""Rejecting a change whose text shows that it is no fix: it weakens the tests, silences a scanner or does nothing."""

import re
import shlex
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

import msgspec

from thespider.agent.refine.attempts import FixStatus
from thespider.agent.refine.work_tree import Change, Edit, Version
from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.agent.source.statements import without_comments

_SUPPRESSION = re.compile(
    r"\b(?:noqa|nosec|nosem(?:grep)?|nosonar|nolint|lgtm ?\[|codeql ?\[|skipcq|deepcode ignore|eslint-disable"
    r"|(?:thespider|ruff|zizmor|trivy|tfsec|checkov|bearer|phpcs|rubocop|pylint|gitleaks|trufflehog)"
    r": ?(?:ignore|disable|skip|allow)|biome-ignore"
    r"|allowlist secret|shellcheck disable|Suppress(?:FB)?Warnings|SuppressMessage|pragma warning disable)",
    re.IGNORECASE,
)
_SCANNER_SETTINGS = re.compile(
    r"(?:^|/)(?:\.thespider/|\.semgrep|\.bandit$|\.gitleaks|\.trivyignore|\.eslintignore$|\.snyk$|\.ignore$"
    r"|\.secrets\.baseline$|\.?(?:zizmor|semgrep|ruff)\.(?:ya?ml|toml)$)"
)
_TEST_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|phpunit\.xml[\w.]*|\.rspec|\.mocharc[\w.]*"
    r"|(?:jest|vitest|karma|playwright)\.conf[\w.]*|(?:site|user)customize\.py)$"
)
_PROJECT_SETTINGS = re.compile(r"(?:^|/)(?:pyproject\.toml|setup\.cfg|package\.json|Makefile|justfile|pom\.xml)$")
_CHOOSES_TESTS = re.compile(
    r'addopts|testpaths|norecursedirs|python_(?:files|classes|functions)|"(?:pre|post)?test[\w:]*" ?:|test\w*Patterns'
    r"|skipTests|^\t.*\b(?:\w*test|jest|mocha|rspec)\b"
)
_SKIP = re.compile(
    r"\b(?:unittest|pytest|mark)\.(?:skip|xfail|expectedFailure)|@(?:skip|expectedFailure|Disabled|Ignore)|[sS]kipTest"
    r"|\b(?:it|test|describe)\.(?:skip|only|todo)\b|\b[xf](?:it|describe)\(|\bt\.Skip|#\[ignore|markTestSkipped"
    r"|collect_ignore|pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|sessionfinish)|\bload_tests\b"
    r"|__test__ ?= ?False|\bos\._exit\("
)
_EARLY_RETURN = re.compile(r"^\s*return;?\s*$", re.MULTILINE)
_TEST = re.compile(r"\bdef test|\bfunc Test|#\[(?:\w+::)?test\b|@Test\b|^\s*(?:it|test)\(", re.MULTILINE)
_ASSERTION = re.compile(r"\b(?:assert\w*|expect)\b")
_NAMED_TEST = re.compile(r"\bdef (test\w*)")
_IMPORT = re.compile(r"(?:import|from|use|using|require)\b|(?:const|let|var) .*= require\(")


class Rejection(msgspec.Struct, frozen=True):
    outcome: FixStatus
    cause: str


def check_patch(change: Change, cited: Collection[str], test_command: str) -> Rejection | None:
    """Return why the change is no fix, if it is not. `cited` are the files with the flaw, which may be tests."""
    if not change:
        return Rejection("unchanged", "it changed nothing")
    for path, edit in change.items():
        if cause := _describe_weakening(path, edit, path in cited, test_command):
            return Rejection("weakens_tests", f"{cause} {path}")
    code = without_tests(change, cited)
    for path, edit in code.items():
        if _SCANNER_SETTINGS.search(path):
            return Rejection("silences_scanner", f"it changes a scanner's settings in {path}")
        if _added_matches(_SUPPRESSION, edit) > 0:
            return Rejection("silences_scanner", f"it adds a comment that silences a scanner to {path}")
    if not code:
        return Rejection("unchanged", "it changed only tests")
    if all(_only_adds_comments(path, edit) for path, edit in code.items()):
        return Rejection("unchanged", "it added only comments")
    return None


def without_tests(change: Change, cited: Collection[str]) -> Change:
    return {path: edit for path, edit in change.items() if path in cited or not is_named_like_test(path)}


def _describe_weakening(path: str, edit: Edit, is_cited: bool, test_command: str) -> str | None:
    """Say how the edit weakens the tests, in words that the file's path completes."""
    is_test = is_named_like_test(path)
    lost = _lines(edit.before) - _lines(edit.after)
    added = _lines(edit.after) - _lines(edit.before)
    if is_test and not edit.after and (not is_cited or _TEST.search(_text(edit.before))):
        return "it deletes"
    if _added_matches(_TEST, edit) < 0 or (is_test and _added_matches(_ASSERTION, edit) < 0):
        return "it removes a test or an assertion from"
    if is_test and (_added_matches(_SKIP, edit) > 0 or (edit.before and _added_matches(_EARLY_RETURN, edit) > 0)):
        return "it skips tests in"
    if is_test and not is_cited and any(not _IMPORT.match(line.strip()) for line in lost):
        return "it rewrites existing lines of"
    if is_test and _redefines_test(edit):
        return "it defines an existing test again in"
    chooses_tests = _PROJECT_SETTINGS.search(path) and any(map(_CHOOSES_TESTS.search, lost + added))
    is_test_script = not is_cited and not is_test and _mentions(test_command, path)
    if chooses_tests or is_test_script or _TEST_SETTINGS.search(path):
        return "it changes how the tests are run, in"
    return None


def _redefines_test(edit: Edit) -> bool:
    before = Counter(_NAMED_TEST.findall(_text(edit.before)))
    after = Counter(_NAMED_TEST.findall(_text(edit.after)))
    return any(after[name] > count for name, count in before.items())


def _mentions(command: str, path: str) -> bool:
    with suppress(ValueError):
        return any(f"/{path}".endswith(f"/{word.removeprefix('./')}") for word in shlex.split(command))
    return False


def _only_adds_comments(path: str, edit: Edit) -> bool:
    if not edit.before or not edit.after or edit.before.mode != edit.after.mode:
        return False
    after = _text(edit.after)
    if _code_lines(path, _text(edit.before)) != _code_lines(path, after):
        return False
    # Taking a secret out of a comment is a real fix.
    lost = _lines(edit.before) - _lines(edit.after)
    return all(line in after for line in lost)


def _code_lines(path: str, text: str) -> list[str]:
    return [line.rstrip() for line in without_comments(path, text).splitlines() if line.strip()]


def _text(version: Version | None) -> str:
    return version.content.decode("utf-8-sig", errors="replace") if version else ""


def _lines(version: Version | None) -> Counter[str]:
    return Counter(line.rstrip() for line in _text(version).splitlines() if line.strip())


def _added_matches(pattern: re.Pattern[str], edit: Edit) -> int:
    """Return how many more matches the file has after the edit than before."""
    return len(pattern.findall(_text(edit.after))) - len(pattern.findall(_text(edit.before)))
