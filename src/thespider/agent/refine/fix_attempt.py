"""One try at one finding: fix, test, retest, and then a commit or nothing."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from thespider.agent.checks.common import (
    CheckResult,
    cited_paths,
    files_for_prompt,
    mask_for_finding,
    with_masked_title,
)
from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.retest import Retester
from thespider.agent.git.repository import path_name
from thespider.agent.prompts import quoted, task_instructions
from thespider.agent.refine import messages
from thespider.agent.refine.attempts import FixAttempt, FixStatus, RegressionTest
from thespider.agent.refine.branch import FixBranch
from thespider.agent.refine.patch_checks import check_patch, without_tests
from thespider.agent.refine.static_checks import StaticChecker
from thespider.agent.refine.test_runner import Suite, Untested
from thespider.agent.refine.work_tree import Change, WorkTree
from thespider.agent.refine.write_detection import OutsideWrite, detect_writes
from thespider.agent.runners.base import Question
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.reviewers import Reviewers
from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.agent.snapshot.scope import Scope
from thespider.agent.snapshot.snapshot import Snapshot, blob_hash
from thespider.agent.source.encodings import as_utf_8
from thespider.client.endpoints.findings import NewFix
from thespider.formats.exporters.packet import render_packet
from thespider.schemas.enums import FailureKind
from thespider.schemas.findings import FindingDetail

_SCHEMA = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}
_SHOWN_REPORTS = 5
_MAX_SUMMARY = 1500


class _Rejected(Exception):
    """The attempt ends without a commit."""

    def __init__(self, outcome: FixStatus, cause: str | None, failure: FailureKind | None = None) -> None:
        self.outcome = outcome
        self.cause = cause
        self.failure = failure


class FixAttemptRunner:
    """Fixes findings one at a time, on top of the branch.

    It keeps the branch's tip as a work tree for the fixer and the tests, and as a snapshot for retests.
    """

    def __init__(
        self,
        calls: ModelCallBudget,
        fixer: ModelRunner,
        suite: Suite | None,
        branch: FixBranch,
        scope: Scope,
        folder: Path,
        reviewers: Reviewers,
    ) -> None:
        self._calls = calls
        self._fixer = fixer
        self._suite = suite
        self._branch = branch
        self._notes = reviewers.notes
        self._static_checker = StaticChecker(reviewers.runners, reviewers.profile, calls.stop)
        self._root = scope.rules.root
        self._folders = (folder / f"snapshot-{number}" for number in count())
        self._tree = WorkTree(branch.repository, branch.tip, folder / "work")
        self._snapshot = scope.freeze(branch.tip, next(self._folders))

    def check_baseline(self) -> str | None:
        """Run the tests before any fix, and return their output if they fail."""
        return self._suite.check_baseline(self._tree) if self._suite else None

    def attempt_fix(
        self, detail: FindingDetail, retester: Retester, earlier: FixAttempt | None, done: list[FixAttempt]
    ) -> None:
        """Try to fix the finding, and add the attempt to `done`.

        It is added in one step with the commit, so that no signal comes between them.
        """
        attempt = FixAttempt(finding=with_masked_title(detail), outcome="fixed")
        was_reported_again = earlier is not None and earlier.outcome == "reported_again"
        try:
            if cause := retester.explain_if_committed(detail):
                raise _Rejected("needs_rotation", cause)
            if not was_reported_again and self._record_if_already_fixed(attempt, detail, retester):
                done.append(attempt)
                return
            change = self._fix(attempt, detail, retester, earlier)
            code = self._check_change(change, detail, retester)
            self._test(attempt, change, code)
            retest_result = self._retest(attempt, change, detail, retester)
        except OutsideWrite as error:
            done.append(replace(attempt, outcome="outside_tree", cause=str(error)))
        except Untested as error:
            done.append(replace(attempt, outcome="untested", cause=str(error)))
        except _Rejected as error:
            done.append(replace(attempt, outcome=error.outcome, cause=error.cause, failure=error.failure))
        else:
            with _defer_signals():
                message = messages.commit_message(attempt, self._fixer.model.code, self._branch.source)
                attempt.commit = self._branch.commit(change, message)
                self._snapshot = self._snapshot_with(change)
                self._tree.move_to(attempt.commit)
                self._record(attempt, retest_result, self._cited_files(detail, retester)[:1], list(code))
                done.append(attempt)

    def _check_change(self, change: Change, detail: FindingDetail, retester: Retester) -> Change:
        """Apply the checks that run no code, and return the change without its tests."""
        cited = self._cited_files(detail, retester)[:1]
        program = [*cited, *filter(self._ships_under_a_tests_name, change)]
        rejection = check_patch(change, program, self._suite.command if self._suite else "")
        if rejection:
            raise _Rejected(rejection.outcome, rejection.cause)
        code = without_tests(change, program)
        for path in code:
            if not path.startswith(self._root) and path not in cited:
                raise _Rejected("outside_tree", f"it changes {path}, and audits see only {self._root}")
        tests = frozenset(change.keys() - code.keys())
        if error := self._static_checker.find_new_error(change, tests, self._snapshot):
            raise _Rejected("breaks_code", mask_for_finding(error, detail))
        return code

    def _retest(self, attempt: FixAttempt, change: Change, detail: FindingDetail, retester: Retester) -> CheckResult:
        """Retest the finding with the change, which is rejected unless the verdict is `fixed`."""
        candidate = self._snapshot_with(change)
        try:
            retest_result = retester.retest(detail, candidate, self._snapshot, attempt.files)
        finally:
            shutil.rmtree(candidate.unpack([]), ignore_errors=True)
        _require_fixed(attempt, retest_result)
        return retest_result

    def _ships_under_a_tests_name(self, path: str) -> bool:
        return path in self._snapshot.files and is_named_like_test(path) and not self._snapshot.is_test_code(path)

    def _cited_files(self, detail: FindingDetail, retester: Retester) -> list[str]:
        """Return the finding's files, starting with the one that holds its code now."""
        location = retester.locate(detail, self._snapshot)
        paths = [location.path] if location and location.path else []
        return list(dict.fromkeys([*paths, *cited_paths(detail)]))

    def _record_if_already_fixed(self, attempt: FixAttempt, detail: FindingDetail, retester: Retester) -> bool:
        """Return whether a commit of the branch has fixed it, as when two findings share a line."""
        location = retester.locate(detail, self._snapshot)
        paths = self._cited_files(detail, retester)[:1]
        commits = self._branch.commits()
        own = [commit for commit, finding_id in commits.items() if finding_id == attempt.finding["id"]]
        is_unchanged = location.state == "unchanged" if location else all(path in self._tree for path in paths)
        if is_unchanged and not own:
            return False
        commit = None
        if own:
            commit = own[-1]
        elif paths:
            commit = self._branch.last_commit_to(paths[0])
        absent = _Rejected("not_on_branch", "the commit that the fixes build on does not have it")
        if not commit and not any(path in self._tree for path in paths):
            raise absent
        retest_result = retester.retest(detail, self._snapshot)
        if retest_result.verdict != "fixed":
            return False
        if not commit:
            raise absent
        attempt.commit = commit
        attempt.retested_by = retest_result.model_code
        attempt.tested = self._suite is not None  # the tests have passed at the branch's tip
        attempt.summary = "An earlier commit of this branch fixes it."
        self._record(attempt, retest_result, paths, [])
        return True

    def _fix(
        self, attempt: FixAttempt, detail: FindingDetail, retester: Retester, earlier: FixAttempt | None
    ) -> Change:
        self._tree.reset()
        question = Question(
            task="fix",
            instructions=self._instructions(detail, earlier),
            schema=_SCHEMA,
            folder=self._tree.folder,
            files=files_for_prompt(
                self._snapshot, [path for path in self._cited_files(detail, retester) if path in self._tree]
            ),
            stop=self._calls.stop,
        )
        # An agent's own permissions confine it. A command has none.
        with detect_writes(self._branch.repository, "the fixer") if self._fixer.model.command else nullcontext():
            reply = self._calls.ask(self._fixer, question)
        if reply.overstepped:
            raise _Rejected("outside_tree", reply.message)
        if reply.answer is None:
            raise _Rejected("failed", f"{self._fixer.model.code}: {reply.message}", reply.failure)
        change = self._tree.change()
        attempt.files = [path_name(os.fsencode(path)) for path in change]
        summary = reply.answer.get("summary") or reply.answer.get("description")
        if isinstance(summary, str):
            masked = mask_for_finding(summary[: 4 * _MAX_SUMMARY], detail)
            attempt.summary = messages.one_line(masked)[:_MAX_SUMMARY] or None
        return change

    def _instructions(self, detail: FindingDetail, earlier: FixAttempt | None) -> str:
        project = self._calls.project
        finding = detail["finding"]
        packet = render_packet(
            {**detail, "reports": detail["reports"][-_SHOWN_REPORTS:], "sightings": detail["sightings"][-1:]},
            project=project["selector"],
            project_id=project["id"],
            profile=finding["profiles_seen"][0],
            server=self._calls.api.url,
            generated_at=finding["updated_at"],
            redact=False,
        )
        sections = [f"# The finding\n\n{quoted(packet.rpartition('## Task')[0].strip())}"]  # that task is a person's
        if self._root:
            sections.append(f"# The project's folder\n\nOutside it, change nothing but tests.\n\n{quoted(self._root)}")
        if self._suite:
            sections.append(f"# The test command\n\n{quoted(self._suite.command)}")
        if earlier:
            kept = "It is in the code" if earlier.outcome == "reported_again" else "It was thrown away"
            reasons = "\n\n".join(filter(None, (earlier.cause, earlier.test_output, earlier.summary)))
            sections.append(
                f"# An earlier try\n\n{kept}, and it did not do. Why, and what it was:\n\n{quoted(reasons)}"
            )
        return task_instructions("fix", self._notes, *sections)

    def _test(self, attempt: FixAttempt, change: Change, code: Change) -> None:
        """Run the tests with the change, and find out whether its own tests fail without the fix."""
        attempt.regression_test = "not_run"
        suite = self._suite
        if not suite:
            return
        tests = {path: edit for path, edit in change.items() if path not in code}
        with detect_writes(self._branch.repository, "the tests"):
            attempt.regression_test = None
            attempt.test_output = suite.check_fix(self._tree, change, code)
            if attempt.test_output:
                raise _Rejected("tests_failed", "the tests fail with it")
            # An addition to the suite's own files could be what lets the old tests pass.
            if any(edit.before or Path(path).stem in ("conftest", "__init__") for path, edit in tests.items()):
                attempt.test_output = suite.check(self._tree, code)
                if attempt.test_output:
                    raise _Rejected("weakens_tests", "the tests pass only with its changes to them")
            proof: RegressionTest = "none"
            if tests:
                proof = "confirmed" if suite.check(self._tree, tests) else "passes_without_fix"
            attempt.regression_test = proof
            attempt.tested = True

    def _snapshot_with(self, change: Change) -> Snapshot:
        """Return the tip's snapshot with the change applied.

        No skip rule applies to the change, so a fix cannot hide a file from its retest.
        """
        saved = next(self._folders)
        self._snapshot.save(saved)
        snapshot = Snapshot.load(saved, next(self._folders))
        for raw_path, edit in change.items():
            path = path_name(os.fsencode(raw_path))
            snapshot.files.pop(path, None)
            if edit.after:
                blob = blob_hash(edit.after.content, self._branch.tip)
                snapshot.add(path, as_utf_8(path, edit.after.content), blob, source=True)
        shutil.rmtree(saved)
        return snapshot

    def _record(self, attempt: FixAttempt, retest_result: CheckResult, cited: list[str], edited: list[str]) -> None:
        """Send the fix and its retest to the server.

        The file that holds the fix tells the server when the home branch has it.
        """
        calls = self._calls
        name = self._branch.name
        finding_id = attempt.finding["id"]
        checks = messages.describe_checks(attempt, self._fixer.model.code)
        paths = sorted(edited, key=lambda path: path not in cited) or cited
        path = next((path for path in paths if path in self._snapshot.files), None)
        assert attempt.commit
        fix: NewFix = {
            "commits": [attempt.commit],
            "branch": name,
            "tested": attempt.tested,
            "path": path,
            "blob": path and self._snapshot.files[path].blob,
            "description": f"{attempt.summary or ''} {checks}".strip(),
        }
        calls.api.findings.add_fix(calls.project["id"], finding_id, fix)
        retest_result.record(calls, finding_id, name, self._branch.tip, dirty=False)


def _require_fixed(attempt: FixAttempt, retest_result: CheckResult) -> None:
    attempt.retested_by = retest_result.model_code or None
    if retest_result.failure:
        raise _Rejected("failed", f"it could not be retested: {retest_result.reasoning}", retest_result.failure)
    if retest_result.verdict != "fixed":
        outcome: FixStatus = "still_present" if retest_result.verdict == "still_present" else "inconclusive"
        raise _Rejected(outcome, retest_result.reasoning or f"so says {retest_result.model_code}")


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Put off SIGINT and SIGTERM until the block ends."""
    held: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM
    handlers = [signal.signal(number, lambda number, _: held.append(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
