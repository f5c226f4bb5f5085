"""Matching rules against files. The engine runs only for the files whose answer is not in the cache."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.runners.scanners.sast.engine import Engine, Input, SemgrepRule
from thespider.agent.runners.scanners.sast.excerpts import Span
from thespider.agent.runners.scanners.sast.matches import FileResult, Match
from thespider.agent.runners.scanners.sast.rules import RuleSet, Variant, rule_set_of
from thespider.agent.runners.scanners.sast.targets import Target

Matches = dict[str, list[Match]]  # by path

_WORDLESS_RULE: SemgrepRule = {"severity": "INFO", "message": "", "pattern": "$SAME == $SAME"}


class Question(msgspec.Struct, frozen=True):
    """What is asked about one file."""

    variants: list[Variant]
    left_out: tuple[Span, ...]  # the functions that it is not about


class Matcher:
    def __init__(
        self,
        engine: Engine,
        blobs: Mapping[str, str],
        targets: Mapping[str, Sequence[Target]],
        rule_sets: Mapping[str, RuleSet],
    ) -> None:
        self._engine = engine
        self._blobs = blobs
        self._targets = targets
        self._rule_sets = rule_sets
        code = digest_files(Path(__file__).parent.glob("*.py"))
        self._digests = {name: digest([code, rule_set]) for name, rule_set in rule_sets.items()}
        self._cache = BlobCache("matches", FileResult)
        self.errors: dict[str, str] = {}  # path -> why the engine did not read all of it
        self.has_transient_errors = False

    def match_all_rules(self, paths: Iterable[str], *, is_test_code: bool) -> Matches:
        """Run each file's rules as they are written, which follow data within a function."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            names = sorted({target.rule_set for path in paths for target in self._targets[path]})
            rules = [rule for name in names for rule in self._rule_sets[name].for_engine(is_test_code=is_test_code)]
            results = self._engine.run(rules, {path: self._input(path) for path in paths})
            for path, result in results.items():  # several rule sets read files as text
                own = {target.rule_set for target in self._targets[path]}
                result.matches = [match for match in result.matches if rule_set_of(match.rule) in own]
            return results

        return self._match({path: self._key(path, is_test_code) for path in paths}, run)

    def ask(self, questions: Mapping[str, Question]) -> Matches:
        """Answer each path's question. A match may be for a name that only another path asked for."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            merged = _merge_variants(variant for path in paths for variant in questions[path].variants)
            rules = [self._rule_sets[rule_set_of(variant.rule)].complete(variant) for variant in merged]
            results = self._engine.run(rules, {path: self._input(path, questions[path].left_out) for path in paths})
            for path, result in results.items():
                asked = {variant.rule for variant in questions[path].variants}
                result.matches = [match for match in result.matches if match.rule in asked]
            return results

        return self._match({path: self._key(path, question) for path, question in questions.items()}, run)

    def check_syntax(self, paths: Collection[str]) -> None:
        """Have the engine parse these files, and note its errors. It skips a file that lacks every rule's words."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            languages = sorted({self._targets[path][0].analyzer for path in paths})
            rules = [_WORDLESS_RULE | {"id": language, "languages": [language]} for language in languages]
            return self._engine.run(rules, {path: self._input(path) for path in paths})

        self._match({path: self._key(path, "syntax") for path in paths}, run)

    def _input(self, path: str, left_out: tuple[Span, ...] = ()) -> Input:
        return Input({target.analyzer for target in self._targets[path]}, left_out)

    def _key(self, path: str, asked: object) -> str:
        digests = [self._digests[target.rule_set] for target in self._targets[path]]
        return digest([path, self._blobs[path], digests, asked])

    def _match(self, keys: Mapping[str, str], run: Callable[[list[str]], dict[str, FileResult]]) -> Matches:
        cached = self._cache.read(keys.values())
        results = {path: cached[key] for path, key in keys.items() if key in cached}
        if missing := [path for path in keys if path not in results]:
            new = run(missing)
            self._cache.write({keys[path]: result for path, result in new.items() if not result.is_transient})
            results |= new
        for path, result in results.items():
            if result.error:
                self.errors.setdefault(path, result.error)
                self.has_transient_errors |= result.is_transient
        return {path: results[path].matches for path in sorted(keys)}


def _merge_variants(variants: Iterable[Variant]) -> list[Variant]:
    """Return one variant of each rule, with all the names: the engine runs each rule on each file."""
    merged: dict[str, Variant] = {}
    for variant in variants:
        known = merged.get(variant.rule, variant)
        wrappers = tuple({*known.wrappers, *variant.wrappers})
        merged[variant.rule] = replace(known, wrappers=wrappers, callees=tuple({*known.callees, *variant.callees}))
    return sorted(merged.values())


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:32]
