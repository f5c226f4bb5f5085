"""Matching rules against files. The engine runs only for the files whose answer is not in the cache."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from thespider.agent.blob_cache import BlobCache
from thespider.agent.runners.scanners.sast.engine import Engine, FileResult, Match, SemgrepRule
from thespider.agent.runners.scanners.sast.install import VERSION
from thespider.agent.runners.scanners.sast.rules import RuleSet, load_rule_set
from thespider.agent.runners.scanners.sast.targets import Target


class Matcher:
    def __init__(self, engine: Engine, blobs: Mapping[str, str], targets: Mapping[str, Sequence[Target]]) -> None:
        self._engine = engine
        self._blobs = blobs
        self._targets = targets
        self._cache = BlobCache("matches", FileResult)
        self.errors: dict[str, str] = {}  # path -> why the engine did not read all of it

    def match_all_rules(self) -> dict[str, list[Match]]:
        """Run each file's rules as they are written, which follow data within a function."""
        names = {target.rule_set for targets in self._targets.values() for target in targets}
        rules = {name: _complete_rules(load_rule_set(name)) for name in names}
        digests = {name: _digest(rules[name]) for name in names}
        keys = {
            path: _digest([path, self._blobs[path], [digests[target.rule_set] for target in targets]])
            for path, targets in self._targets.items()
        }
        results = self._cache.read(keys.values())
        missing = [path for path, key in keys.items() if key not in results]
        if missing:
            needed = {target.rule_set for path in missing for target in self._targets[path]}
            new = self._engine.run([rule for name in sorted(needed) for rule in rules[name]], self._analyzers(missing))
            self._cache.write({keys[path]: result for path, result in new.items() if not result.is_transient})
            results |= {keys[path]: result for path, result in new.items()}
        matches = defaultdict(list)
        for path, key in keys.items():
            matches[path] = results[key].matches
            if error := results[key].error:
                self.errors.setdefault(path, error)
        return matches

    def _analyzers(self, paths: Sequence[str]) -> dict[str, set[str]]:
        return {path: {target.analyzer for target in self._targets[path]} for path in paths}


def _complete_rules(rule_set: RuleSet) -> list[SemgrepRule]:
    return [rule_set.complete_flow(rule) if rule.is_flow else rule.for_engine() for rule in rule_set.rules]


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode([VERSION, value])).hexdigest()[:32]
