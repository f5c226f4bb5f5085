"""Running a team's rules. Each sees one file at a time."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.code_map.grammars import grammar_of
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.rule_catalog import Weakness
from thespider.agent.runners.scanners.sast.engine import Engine, Input
from thespider.agent.runners.scanners.sast.matches import FileResult, Match
from thespider.agent.runners.scanners.sast.results import Result, Step, make_reports
from thespider.agent.runners.scanners.sast.team_rules import TeamRule
from thespider.agent.source.languages import file_suffix
from thespider.formats.importers.titles import title_for

_BY_GRAMMAR = {"javascript": "js", "typescript": "ts", "tsx": "ts"}  # the others have the engine's names
_BY_SUFFIX = {"tf": "terraform", "yml": "yaml", "yaml": "yaml", "sh": "bash", "bash": "bash", "html": "html"}
_FOR_ANY_FILE = ("regex", "generic")
_MAX_MESSAGE = 4000


def scan_with_team_rules(
    rules: Sequence[TeamRule], blobs: Mapping[str, str], read: Callable[[str], bytes], engine: Engine
) -> Scan:
    """Scan the files whose hashes `blobs` has."""
    scan = Scan(rules=[rule.id for rule in rules])
    by_id = {rule.id: rule for rule in rules}
    results = defaultdict[str, list[Result]](list)
    for path, file_result in _match(rules, blobs, engine).items():
        if file_result.error:
            scan.unread[path] = file_result.error
        for match in file_result.matches:
            results[match.rule].append(_make_result(by_id[match.rule], path, match))
    for rule_id, own in results.items():
        rule = by_id[rule_id]
        for report in make_reports(own, read):
            scan.reports.append(
                replace(report, confidence=rule.confidence, cwes=rule.cwes, categories=[], recommendation=None)
            )
    return scan


def _match(rules: Sequence[TeamRule], blobs: Mapping[str, str], engine: Engine) -> dict[str, FileResult]:
    languages = {language for rule in rules for language in rule.languages}
    if not languages:
        return {}
    analyzers = {path: found for path in blobs if (found := languages & {_language_of(path), *_FOR_ANY_FILE})}
    code = digest_files(Path(__file__).parent.glob("*.py"))
    digest = hashlib.sha256(msgspec.json.encode([code, rules])).hexdigest()[:32]
    keys = {path: f"{digest} {blobs[path]} {path}" for path in analyzers}
    cache = BlobCache("matches", FileResult)
    results = cache.read(keys.values())
    if missing := {path: analyzers[path] for path, key in keys.items() if key not in results}:
        new = {keys[path]: result for path, result in _run(rules, missing, engine).items()}
        cache.write({key: result for key, result in new.items() if not result.is_transient})
        results |= new
    return {path: results[key] for path, key in keys.items()}


def _run(rules: Sequence[TeamRule], analyzers: Mapping[str, set[str]], engine: Engine) -> dict[str, FileResult]:
    try:
        return engine.run([rule.for_engine for rule in rules], {path: Input(analyzers[path]) for path in analyzers})
    except ScanFailure as failure:
        for rule in rules:
            if str(failure).startswith(f"the rule {rule.id} "):
                raise ScanFailure(failure.kind, f"{rule.file}: {failure}", final=True) from failure
        raise


def _language_of(path: str) -> str:
    if grammar := grammar_of(path):
        return _BY_GRAMMAR.get(grammar, grammar)
    is_dockerfile = "dockerfile" in path.rpartition("/")[2].lower().split(".")
    return "dockerfile" if is_dockerfile else _BY_SUFFIX.get(file_suffix(path), "")


def _make_result(rule: TeamRule, path: str, match: Match) -> Result:
    message = match.message[:_MAX_MESSAGE].strip()
    title = title_for(message, rule.id)
    weakness = Weakness(rules=(), title=title, severity=rule.severity, cwe=0, category="", recommendation="")
    place = Step(path, match.start.line, column=match.start.column)
    flow: tuple[Step, ...] = ()
    if match.source:
        flow = (Step(path, match.source.line, "The data comes from here"), Step(path, place.line, "It is used here"))
    return Result(rule.id, weakness, place, flow, evidence=message)
