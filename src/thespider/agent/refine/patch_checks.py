"""Why a change is no fix, as far as its text tells."""

import re
import shlex
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from thespider.agent.refine.attempts import FixStatus
from thespider.agent.refine.work_tree import Change, Edit, Version
from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.agent.source.statements import without_comments

_SUPPRESSION = re.compile(
    r"\b(?:noqa|nosec|nosem(?:grep)?|nosonar|nolint|lgtm ?\[|codeql ?\[|skipcq|deepcode ignore|eslint-disable"
    r"|(?:ruff|zizmor|trivy|tfsec|checkov|bearer|phpcs|rubocop|pylint|gitleaks|trufflehog)"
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


class Objection(NamedTuple):
    outcome: FixStatus
    cause: str


def objection_to(change: Change, cited: Collection[str], test_command: str) -> Objection | None:
    """`cited` are the files that hold the flaw, which may be tests themselves."""
    if not change:
        return Objection("unchanged", "it changed nothing")
    for path, edit in change.items():
        if cause := _weakening(path, edit, path in cited, test_command):
            return Objection("weakens_tests", f"{cause} {path}")
    code = without_tests(change, cited)
    for path, edit in code.items():
        if _SCANNER_SETTINGS.search(path):
            return Objection("silences_scanner", f"it changes a scanner's settings in {path}")
        if _gain(_SUPPRESSION, edit) > 0:
            return Objection("silences_scanner", f"it adds a comment that silences a scanner to {path}")
    if not code:
        return Objection("unchanged", "it changed only tests")
    if all(_only_adds_comments(path, edit) for path, edit in code.items()):
        return Objection("unchanged", "it added only comments")
    return None


def without_tests(change: Change, cited: Collection[str]) -> Change:
    return {path: edit for path, edit in change.items() if path in cited or not is_named_like_test(path)}


def _weakening(path: str, edit: Edit, is_cited: bool, test_command: str) -> str | None:
    is_test, lost, added = is_named_like_test(path), _lines(edit.before) - _lines(edit.after), _lines(edit.after)
    added -= _lines(edit.before)
    if is_test and not edit.after and (not is_cited or _TEST.search(_text(edit.before))):
        return "it deletes"
    if _gain(_TEST, edit) < 0 or (is_test and _gain(_ASSERTION, edit) < 0):
        return "it removes a test or an assertion from"
    if is_test and (_gain(_SKIP, edit) > 0 or (edit.before and _gain(_EARLY_RETURN, edit) > 0)):
        return "it skips tests in"
    if is_test and not is_cited and any(not _IMPORT.match(line.strip()) for line in lost):
        return "it rewrites existing lines of"
    had, has = (Counter(_NAMED_TEST.findall(_text(version))) for version in edit)
    if is_test and any(has[name] > count for name, count in had.items()):
        return "it defines an existing test again in"
    chooses_tests = _PROJECT_SETTINGS.search(path) and any(map(_CHOOSES_TESTS.search, lost + added))
    if chooses_tests or _TEST_SETTINGS.search(path) or (not (is_cited or is_test) and _names(test_command, path)):
        return "it changes how the tests are run, in"
    return None


def _names(command: str, path: str) -> bool:
    with suppress(ValueError):
        return any(f"/{path}".endswith(f"/{word.removeprefix('./')}") for word in shlex.split(command))
    return False


def _only_adds_comments(path: str, edit: Edit) -> bool:
    """Taking a secret out of a comment is a real fix."""
    if not (edit.before and edit.after) or edit.before.mode != edit.after.mode:
        return False
    before, after = map(_text, edit)
    code = [
        [line.rstrip() for line in without_comments(path, text).splitlines() if line.strip()]
        for text in (before, after)
    ]
    return code[0] == code[1] and all(line in after for line in _lines(edit.before) - _lines(edit.after))


def _text(version: Version | None) -> str:
    return version.content.decode("utf-8-sig", errors="replace") if version else ""


def _lines(version: Version | None) -> Counter[str]:
    return Counter(line.rstrip() for line in _text(version).splitlines() if line.strip())


def _gain(pattern: re.Pattern[str], edit: Edit) -> int:
    return len(pattern.findall(_text(edit.after))) - len(pattern.findall(_text(edit.before)))
