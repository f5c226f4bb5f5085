"""From a snapshot's files to slices, and to an account of every file that is in none."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import msgspec

from thespider.agent.audit.buckets import (
    SCANNER_BUDGET,
    Bucket,
    Budget,
    FindLeaders,
    choose_model_budget,
    make_buckets,
    make_single_bucket,
)
from thespider.agent.audit.model_files import list_not_for_models
from thespider.agent.audit.program_order import ProgramOrder, rate_names
from thespider.agent.briefing.application import Application
from thespider.agent.briefing.forecast import estimate_prompt_size, list_reuse_inputs
from thespider.agent.prompts import ReviewPass
from thespider.agent.runners.base import Runner
from thespider.agent.runners.reviewers import Reviewers, is_scanner, runner_key
from thespider.agent.snapshot.skip_rules import UNCHANGED, compile_file_filter
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.snapshot.symlinks import has_unreviewed_source, link_target
from thespider.agent.source.languages import file_suffix, is_source
from thespider.agent.source.notebooks import read_notebook
from thespider.schemas.enums import Profile
from thespider.schemas.plans import Coverage, FilePart, SlicePlan
from thespider.schemas.secrets import SECRET_SCAN

_UNREAD = ("too large", "unusable name", "unreadable", "not checked out")  # no excuse for source
_MAX_PATH_LENGTH = 4096


class Slicer:
    """Plans the files below `subfolder`, or of those only the `changed` ones."""

    def __init__(
        self, snapshot: Snapshot, reviewers: Reviewers, subfolder: str, changed: Collection[str] | None
    ) -> None:
        self._snapshot = snapshot
        self.application = Application(snapshot)
        self._reviewers = reviewers
        self._subfolder = subfolder
        self._changed = changed
        paths = [path for path in snapshot.files if path.startswith(subfolder)]
        self._wanted = [path for path in paths if self._is_wanted(path)]
        has_model = not all(is_scanner(runner.model) for runner in reviewers.runners)
        self._not_for_models = list_not_for_models(snapshot, paths, reviewers.profile) if has_model else {}
        self._program = ProgramOrder(self.application)
        self._paths_by_reviewer = {
            runner.model.code: tuple(path for path in paths if self._takes(runner, path, path))
            for runner in reviewers.runners
        }
        self._buckets: dict[tuple[tuple[str, ...], Budget], list[Bucket]] = {}
        self._focused_passes: dict[str, set[str]] = {}

    def _takes(self, runner: Runner, name: str, path: str) -> bool:
        """Whether it would review that file under this name."""
        if runner.whole_program and self._is_unchanged_library(path):
            return False
        if self._snapshot.files[path].generated and not _wants_generated(runner, path, self._reviewers.profile):
            return False
        if self._is_left_out(runner, path) and (self._changed is None or path not in self._changed):
            return False
        return runner.takes(name, self._reviewers.profile, lambda: self._snapshot.read(path))

    def _is_unchanged_library(self, path: str) -> bool:
        return self._snapshot.files[path].library and path not in (self._changed or ())

    def _is_left_out(self, runner: Runner, path: str) -> bool:
        """Whether a full audit keeps the file from this reviewer. A model with `files` gets all that they match."""
        return path in self._not_for_models and not is_scanner(runner.model) and not runner.model.files

    def slices(self, deleted: Collection[str] = ()) -> list[tuple[SlicePlan, SlicePlan]]:
        """List the slices, riskiest first. Beside each is the same slice with its bucket's unchanged files too.

        A whole-program reviewer also gets the files that a pull request has `deleted`, whose flows may have only moved.
        """
        ranked = []
        for runner in self._reviewers.runners:
            scanner = is_scanner(runner.model)
            buckets = self._buckets_for(runner, deleted)
            for bucket in buckets:
                parts = [part for part in bucket.parts if runner.whole_program or self._is_wanted(part.path)]
                if parts:
                    needs_map = not scanner and len(buckets) > 1
                    risk = self._program.rate(parts) if needs_map else rate_names(self._snapshot, parts)
                    rank = (not scanner, -risk, parts[0].path, parts[0].first_line or 0)
                    ranked += [(rank, pair) for pair in self._plan_passes(runner, bucket, parts)]
        return [pair for _, pair in sorted(ranked, key=lambda entry: entry[0])]

    def _is_wanted(self, path: str) -> bool:
        return self._changed is None or path in self._changed

    def _buckets_for(self, runner: Runner, deleted: Collection[str]) -> list[Bucket]:
        paths = self._paths_by_reviewer[runner.model.code]
        if runner.whole_program:
            return make_single_bucket(
                self._snapshot, [path for path in paths if self._is_wanted(path) or path in deleted]
            )
        if is_scanner(runner.model):
            return self._group(paths, SCANNER_BUDGET, dict)
        # What only a pull request brings is grouped apart, so that the other buckets are those of a full audit.
        usual = tuple(path for path in paths if not self._is_left_out(runner, path))
        brought = tuple(path for path in paths if self._is_left_out(runner, path))
        budget = choose_model_budget(runner.model)
        return self._group(usual, budget, lambda: self._program.leaders) + self._group(brought, budget, dict)

    def _group(self, paths: tuple[str, ...], budget: Budget, find_leaders: FindLeaders) -> list[Bucket]:
        if (paths, budget) not in self._buckets:
            named = self._reviewers.buckets
            self._buckets[paths, budget] = make_buckets(self._snapshot, paths, budget, named, find_leaders)
        return self._buckets[paths, budget]

    def _plan_passes(
        self, runner: Runner, bucket: Bucket, parts: list[FilePart]
    ) -> Iterator[tuple[SlicePlan, SlicePlan]]:
        general, *focused = self._reviewers.passes
        passes = [general]
        if focused and not is_scanner(runner.model):
            for review_pass in focused:
                if any(review_pass.code in self._focused_passes_for(part.path) for part in parts):
                    passes.append(review_pass)
        for review_pass in passes:
            whole = self._plan_slice(runner, review_pass, bucket.code, bucket.parts, bucket.size)
            if len(parts) == len(bucket.parts):
                yield whole, whole
            else:
                size = sum(self._snapshot.files[part.path].size for part in parts)
                yield self._plan_slice(runner, review_pass, bucket.code, parts, size), whole

    def _focused_passes_for(self, path: str) -> set[str]:
        if path not in self._focused_passes:
            text = self._snapshot.read(path).decode(errors="replace")
            name = path.removeprefix(self._snapshot.manifest.root)
            self._focused_passes[path] = {
                focused_pass.code for focused_pass in self._reviewers.passes[1:] if focused_pass.applies(name, text)
            }
        return self._focused_passes[path]

    def _plan_slice(
        self, runner: Runner, review_pass: ReviewPass, code: str, parts: list[FilePart], size: int
    ) -> SlicePlan:
        scanner = is_scanner(runner.model)
        prompt = None
        if not scanner:
            prompt = list_reuse_inputs(self.application, review_pass, self._reviewers, parts)
            size = estimate_prompt_size(self.application, review_pass, self._reviewers, parts, size)
        inputs: list[object] = [prompt, self._reviewers.redact, parts]
        if scanner:  # its ratings depend on this
            inputs.append([part.path for part in parts if self._snapshot.is_test_code(part.path)])
        if runner.whole_program:
            inputs += [self._describe_program(), sorted(self._snapshot.manifest.rule_files.items())]
        key = msgspec.json.encode(inputs)
        return SlicePlan(
            bucket_code=code,
            pass_code=review_pass.code,
            pass_name=review_pass.name,
            model_code=runner.model.code,
            model_name=runner.model.code,
            scanner=scanner,
            files=parts,
            reuse_key=hashlib.sha256(key).hexdigest(),
            runner=runner_key(runner),
            estimate_usd=runner.estimate_usd(size),
        )

    def _describe_program(self) -> list[tuple[str, str, bool]]:
        """List every file that a whole-program reviewer may read, with its blob and whether it is test code."""
        return sorted((path, file.blob, file.test) for path, file in self._snapshot.files.items() if file.is_analyzed)

    def _is_reviewed_at_target(self, link: str, covered: set[str]) -> bool:
        """Whether a symlink's target is reviewed. One named as source must lead to source with the same reviewers."""
        target = link_target(self._snapshot, link)
        if target is None:
            return False
        if not is_source(link):
            return not has_unreviewed_source(self._snapshot, target, covered)
        if target not in covered:
            return self._snapshot.manifest.skipped.get(target) == "empty"
        takers = (runner for runner in self._reviewers.runners if self._takes(runner, link, target))
        return self._snapshot.files[target].source and all(self._takes(runner, target, target) for runner in takers)

    def _list_partly_reviewed(self) -> set[str]:
        """Return the notebooks that only ruff reviews, although some of their cells are not Python."""
        others = (paths for code, paths in self._paths_by_reviewer.items() if code not in (SECRET_SCAN, "ruff"))
        paths = set(self._paths_by_reviewer.get("ruff", ())).intersection(self._wanted).difference(*others)
        notebooks = {
            path: read_notebook(path, self._snapshot.read(path)) for path in paths if file_suffix(path) == "ipynb"
        }
        return {path for path, notebook in notebooks.items() if notebook and notebook.has_other_languages}

    def coverage(self) -> tuple[Coverage, list[SlicePlan]]:
        """Account for the files that are in no slice. Source that nothing reviews gets a slice that fails at once."""
        scanned = set(self._paths_by_reviewer.get(SECRET_SCAN, ()))
        reviewed: set[str] = set()
        for code, paths in self._paths_by_reviewer.items():
            if code != SECRET_SCAN:
                reviewed.update(paths)
        covered = reviewed | scanned if self._reviewers.scanners_only else reviewed
        partly_reviewed = set() if self._reviewers.scanners_only else self._list_partly_reviewed()
        wanted = set(self._wanted)
        left_out = self._list_left_out()

        skipped = defaultdict(list, self._snapshot.skipped_below(self._subfolder))
        secrets_only = []
        not_for_models = defaultdict[str, list[str]](list)
        unreviewed = []
        for path, file in self._snapshot.files.items():
            if path not in wanted:
                if path.startswith(self._subfolder):
                    skipped[UNCHANGED].append(path)
            elif path in left_out:
                groups = not_for_models if path in reviewed or path in scanned else skipped
                groups[left_out[path]].append(path)
                if path in scanned and path not in reviewed:
                    secrets_only.append(path)
            elif path in partly_reviewed:
                unreviewed.append(FilePart(path=path, blob=file.blob))
            elif path not in reviewed:
                if path in scanned:
                    secrets_only.append(path)
                if self._is_unchanged_library(path):
                    (not_for_models if path in scanned else skipped)["copied library"].append(path)
                elif file.source and path not in covered:
                    unreviewed.append(FilePart(path=path, blob=file.blob))
                elif path not in scanned:
                    skipped["generated" if file.generated else "not program source"].append(path)
        for path in self._list_unread_source(skipped, covered):
            unreviewed.append(FilePart(path=path[:_MAX_PATH_LENGTH], blob="unread"))

        coverage = Coverage(skipped=dict(skipped), secrets_only=secrets_only, not_for_models=dict(not_for_models))
        return coverage, [self._plan_failing_slice(unreviewed)] if unreviewed else []

    def _list_left_out(self) -> dict[str, str]:
        """Return the reason for each file that some model would take but for its kind, and that none takes."""
        models = [runner.model for runner in self._reviewers.runners if not is_scanner(runner.model)]
        if all(model.files for model in models):
            return {}
        taken = {path for model in models for path in self._paths_by_reviewer[model.code]}
        return {path: reason for path, reason in self._not_for_models.items() if path not in taken}

    def _list_unread_source(self, skipped: Mapping[str, list[str]], covered: set[str]) -> list[str]:
        """List the skipped files and changed symlinks that may hide source from the review."""
        unread = {path for reason in _UNREAD for path in skipped.get(reason, ())}
        if self._changed is not None:
            unread.intersection_update(self._changed)
        hidden = {path for path in unread if is_source(path)}
        links = set(skipped.get("symlink", ())).intersection(self._changed or ())
        hidden.update(link for link in links if not self._is_reviewed_at_target(link, covered))
        return sorted(hidden)

    def _plan_failing_slice(self, files: list[FilePart]) -> SlicePlan:
        general = self._reviewers.passes[0]
        return SlicePlan(
            bucket_code=self._subfolder.rstrip("/") or ".",
            pass_code=general.code,
            pass_name=general.name,
            model_code="none",
            model_name="No reviewer",
            files=files,
            failure="no_reviewer",
        )


def _wants_generated(runner: Runner, path: str, profile: Profile) -> bool:
    """Whether a reviewer takes this generated file.

    No model or whole-program scanner does. A configured scanner's `files` must name such source, which a language's
    `*.js` does not.
    """
    model = runner.model
    if not is_scanner(model) or runner.whole_program:
        return False
    if not model.command:
        return profile == "security"  # generators define names in ways that look like bugs
    takes_its_language = is_source(path) and compile_file_filter(model.files)(f"any.{file_suffix(path)}")
    return not takes_its_language
