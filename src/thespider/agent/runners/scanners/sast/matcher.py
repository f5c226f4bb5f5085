"""Matching rules against files. The engine runs only for the files whose answer is not in the cache."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.runners.scanners.sast.engine import Engine, SemgrepRule
from thespider.agent.runners.scanners.sast.matches import FileResult, Match
from thespider.agent.runners.scanners.sast.rules import RuleSet, Variant
from thespider.agent.runners.scanners.sast.targets import Target

Matches = dict[str, list[Match]]  # by path

_WORDLESS_RULE: SemgrepRule = {"severity": "INFO", "message": "", "pattern": "$SAME == $SAME"}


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
        self._rules = {name: rule_set.for_engine() for name, rule_set in rule_sets.items()}
        code = digest_files(Path(__file__).parent.glob("*.py"))
        self._digests = {name: _digest([code, rules, rule_sets[name].language]) for name, rules in self._rules.items()}
        self._cache = BlobCache("matches", FileResult)
        self.errors: dict[str, str] = {}  # path -> why the engine did not read all of it

    def match_all_rules(self) -> Matches:
        """Run each file's rules as they are written, which follow data within a function."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            names = {target.rule_set for path in paths for target in self._targets[path]}
            own_ids = {name: {rule["id"] for rule in self._rules[name]} for name in names}
            results = self._run([rule for name in sorted(names) for rule in self._rules[name]], paths)
            for path, result in results.items():  # several rule sets read files as text
                asked = set().union(*(own_ids[target.rule_set] for target in self._targets[path]))
                result.matches = [match for match in result.matches if match.rule in asked]
            return results

        return self._match({path: self._key(path, []) for path in self._targets}, run)

    def match_variants(self, variants: Mapping[str, Collection[Variant]]) -> Matches:
        """Run on each path its variants of flow rules. A match may be for a name that only another path asked for."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            merged = _merge_variants(variant for path in paths for variant in variants[path])
            rules = [self._rule_sets[variant.rule.partition(".")[0]].complete(variant) for variant in merged]
            results = self._run(rules, paths)
            for path, result in results.items():
                asked = {variant.rule for variant in variants[path]}
                result.matches = [match for match in result.matches if match.rule in asked]
            return results

        return self._match({path: self._key(path, sorted(variants[path])) for path in variants}, run)

    def check_syntax(self, paths: Collection[str]) -> None:
        """Have the engine parse these files, and note its errors. It skips a file that lacks every rule's words."""

        def run(paths: list[str]) -> dict[str, FileResult]:
            languages = sorted({self._targets[path][0].analyzer for path in paths})
            rules = [_WORDLESS_RULE | {"id": language, "languages": [language]} for language in languages]
            return self._run(rules, paths)

        self._match({path: self._key(path, [Variant("syntax")]) for path in paths}, run)

    def _key(self, path: str, variants: list[Variant]) -> str:
        digests = [self._digests[target.rule_set] for target in self._targets[path]]
        return _digest([path, self._blobs[path], digests, variants])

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
        return {path: results[path].matches for path in sorted(keys)}

    def _run(self, rules: list[SemgrepRule], paths: list[str]) -> dict[str, FileResult]:
        return self._engine.run(rules, {path: {target.analyzer for target in self._targets[path]} for path in paths})


def _merge_variants(variants: Iterable[Variant]) -> list[Variant]:
    """Return one variant of each rule, with all the names: the engine runs each rule on each file."""
    wrappers: dict[str, set[str]] = defaultdict(set)
    callees: dict[str, set[str]] = defaultdict(set)
    for variant in variants:
        wrappers[variant.rule].update(variant.wrappers)
        callees[variant.rule].update(variant.callees)
    return [Variant(rule, tuple(wrappers[rule]), tuple(callees[rule])) for rule in sorted(wrappers)]


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:32]
