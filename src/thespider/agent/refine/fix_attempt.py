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
from thespider.agent.refine.patch_checks import objection_to, without_tests
from thespider.agent.refine.static_checks import Inspector
from thespider.agent.refine.test_runner import Suite, Untested
from thespider.agent.refine.work_tree import Change, WorkTree
from thespider.agent.refine.write_detection import Trespass, watching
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


class _RolledBack(Exception):
    def __init__(self, outcome: FixStatus, cause: str | None, failure: FailureKind | None = None) -> None:
        self.outcome, self.cause, self.failure = outcome, cause, failure


class FixAttemptRunner:
    """The branch's tip, as a work tree for the fixer and the tests, and as a snapshot for retests."""

    def __init__(
        self,
        calls: ModelCallBudget,
        fixer: ModelRunner,
        suite: Suite | None,
        branch: FixBranch,
        scope: Scope,
        folder: Path,
        panel: Reviewers,
    ) -> None:
        self._calls, self._fixer, self._suite, self._branch, self._notes = calls, fixer, suite, branch, panel.notes
        self._inspector = Inspector(panel.runners, panel.profile, calls.stop)
        self._root = scope.rules.root
        self._folders = (folder / f"snapshot-{number}" for number in count())
        self._tree = WorkTree(branch.repository, branch.tip, folder / "work")
        self._snapshot = scope.freeze(branch.tip, next(self._folders))

    def failing_tests(self) -> str | None:
        """Their output, if they fail before any fix."""
        return self._suite.failure_before(self._tree) if self._suite else None

    def work_on(
        self, detail: FindingDetail, retester: Retester, earlier: FixAttempt | None, done: list[FixAttempt]
    ) -> None:
        """Adds to `done`, in one step with the commit, so that no signal comes between them."""
        attempt = FixAttempt(finding=with_masked_title(detail), outcome="fixed")
        try:
            if not (earlier and earlier.outcome == "reported_again") and self._is_gone(attempt, detail, retester):
                done.append(attempt)
                return
            change = self._fix(attempt, detail, retester, earlier)
            cited = self._cited(detail, retester)[:1]
            program = [*cited, *filter(self._ships_under_a_tests_name, change)]
            if objection := objection_to(change, program, self._suite.command if self._suite else ""):
                raise _RolledBack(*objection)
            code = without_tests(change, program)
            if beside := [path for path in code if not path.startswith(self._root) and path not in cited]:
                raise _RolledBack("outside_tree", f"it changes {beside[0]}, and audits see only {self._root}")
            if breakage := self._inspector.breakage(change, frozenset(change.keys() - code.keys())):
                raise _RolledBack("breaks_code", mask_for_finding(breakage, detail))
            self._test(attempt, change, code)
            candidate = self._snapshot_with(change)
            try:
                judgement = retester.retest(detail, candidate, self._snapshot, attempt.files)
            finally:
                shutil.rmtree(candidate.unpack([]), ignore_errors=True)
            _require_fixed(attempt, judgement)
        except Trespass as trespass:
            done.append(replace(attempt, outcome="outside_tree", cause=str(trespass)))
        except Untested as untested:
            done.append(replace(attempt, outcome="untested", cause=str(untested)))
        except _RolledBack as why:
            done.append(replace(attempt, outcome=why.outcome, cause=why.cause, failure=why.failure))
        else:
            with _signals_held():
                attempt.commit = self._branch.commit(
                    change, messages.commit_message(attempt, self._fixer.model.code, self._branch.source)
                )
                self._snapshot = self._snapshot_with(change)
                self._tree.move_to(attempt.commit)
                self._record(attempt, judgement, self._cited(detail, retester)[:1], list(code))
                done.append(attempt)

    def _ships_under_a_tests_name(self, path: str) -> bool:
        return path in self._snapshot.files and is_named_like_test(path) and not self._snapshot.is_test_code(path)

    def _cited(self, detail: FindingDetail, retester: Retester) -> list[str]:
        found = retester.locate(detail, self._snapshot)
        return list(dict.fromkeys([*([found.path] if found and found.path else []), *cited_paths(detail)]))

    def _is_gone(self, attempt: FixAttempt, detail: FindingDetail, retester: Retester) -> bool:
        """Whether a commit of the branch has already fixed it, as when two findings share a line."""
        branch, found, paths = self._branch, retester.locate(detail, self._snapshot), self._cited(detail, retester)[:1]
        own = [commit for commit, id in branch.commits().items() if id == attempt.finding["id"]]
        if not own and (found.state == "unchanged" if found else all(path in self._tree for path in paths)):
            return False
        commit = own[-1] if own else next(filter(None, map(branch.last_commit_to, paths)), None)
        absent = _RolledBack("not_on_branch", "the commit that the fixes build on does not have it")
        if not commit and not any(path in self._tree for path in paths):
            raise absent
        judgement = retester.retest(detail, self._snapshot)
        if judgement.verdict != "fixed":
            return False
        if not commit:
            raise absent
        attempt.commit, attempt.retested_by = commit, judgement.model_code
        attempt.tested = self._suite is not None  # the tests have passed at the branch's tip
        attempt.summary = "An earlier commit of this branch fixes it."
        self._record(attempt, judgement, paths, [])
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
                self._snapshot, [path for path in self._cited(detail, retester) if path in self._tree]
            ),
            stop=self._calls.stop,
        )
        # An agent's own permissions confine it. A command has none.
        with watching(self._branch.repository, "the fixer") if self._fixer.model.command else nullcontext():
            reply = self._calls.ask(self._fixer, question)
        if reply.overstepped:
            raise _RolledBack("outside_tree", reply.message)
        if reply.answer is None:
            raise _RolledBack("failed", f"{self._fixer.model.code}: {reply.message}", reply.failure)
        change = self._tree.change()
        attempt.files = [path_name(os.fsencode(path)) for path in change]
        if isinstance(summary := reply.answer.get("summary") or reply.answer.get("description"), str):
            attempt.summary = (
                messages.one_line(mask_for_finding(summary[: 4 * _MAX_SUMMARY], detail))[:_MAX_SUMMARY] or None
            )
        return change

    def _instructions(self, detail: FindingDetail, earlier: FixAttempt | None) -> str:
        project, finding = self._calls.project, detail["finding"]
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
            told = "\n\n".join(filter(None, (earlier.cause, earlier.test_output, earlier.summary)))
            sections.append(f"# An earlier try\n\n{kept}, and it did not do. Why, and what it was:\n\n{quoted(told)}")
        return task_instructions("fix", self._notes, *sections)

    def _test(self, attempt: FixAttempt, change: Change, code: Change) -> None:
        attempt.regression_test = "not_run"
        if not (suite := self._suite):
            return
        tests = {path: edit for path, edit in change.items() if path not in code}
        with watching(self._branch.repository, "the tests"):
            attempt.regression_test = None
            attempt.test_output = suite.failure_of_fix(self._tree, change, code)
            if attempt.test_output:
                raise _RolledBack("tests_failed", "the tests fail with it")
            # An addition to the suite's own files could be what lets the old tests pass.
            if any(edit.before or Path(path).stem in ("conftest", "__init__") for path, edit in tests.items()):
                attempt.test_output = suite.failure(self._tree, code)
                if attempt.test_output:
                    raise _RolledBack("weakens_tests", "the tests pass only with its changes to them")
            proof: RegressionTest = "none"
            if tests:
                proof = "confirmed" if suite.failure(self._tree, tests) else "passes_without_fix"
            attempt.regression_test, attempt.tested = proof, True

    def _snapshot_with(self, change: Change) -> Snapshot:
        """No skip rule applies to the change, so a fix cannot hide a file from its retest."""
        self._snapshot.save(saved := next(self._folders))
        snapshot = Snapshot.load(saved, next(self._folders))
        for raw, (_, after) in change.items():
            snapshot.files.pop(path := path_name(os.fsencode(raw)), None)
            if after:
                blob = blob_hash(after.content, self._branch.tip)
                snapshot.add(path, as_utf_8(path, after.content), blob, source=True)
        shutil.rmtree(saved)
        return snapshot

    def _record(self, attempt: FixAttempt, judgement: CheckResult, cited: list[str], edited: list[str]) -> None:
        """The file that holds the fix tells the server when the home branch has it."""
        calls, name, finding_id = self._calls, self._branch.name, attempt.finding["id"]
        paths = sorted(edited, key=lambda path: path not in cited) or cited
        path = next((path for path in paths if path in self._snapshot.files), None)
        assert attempt.commit
        fix: NewFix = {
            "commits": [attempt.commit],
            "branch": name,
            "tested": attempt.tested,
            "path": path,
            "blob": path and self._snapshot.files[path].blob,
            "description": f"{attempt.summary or ''} {messages.evidence(attempt, self._fixer.model.code)}".strip(),
        }
        calls.api.findings.add_fix(calls.project["id"], finding_id, fix)
        judgement.record(calls, finding_id, name, self._branch.tip, dirty=False)


def _require_fixed(attempt: FixAttempt, judgement: CheckResult) -> None:
    attempt.retested_by = judgement.model_code or None
    if judgement.failure:
        raise _RolledBack("failed", f"it could not be retested: {judgement.reasoning}", judgement.failure)
    if judgement.verdict != "fixed":
        outcome: FixStatus = "still_present" if judgement.verdict == "still_present" else "inconclusive"
        raise _RolledBack(outcome, judgement.reasoning or f"so says {judgement.model_code}")


@contextmanager
def _signals_held() -> Iterator[None]:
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
