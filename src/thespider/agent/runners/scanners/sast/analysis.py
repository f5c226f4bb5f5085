"""One analysis of a whole tree: every rule, and the flows that cross functions."""

import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import msgspec

from thespider.agent.runners.scanners.sast.engine import Engine, Match
from thespider.agent.runners.scanners.sast.matcher import Matcher
from thespider.agent.runners.scanners.sast.results import Result, Step
from thespider.agent.runners.scanners.sast.rules import Rule, load_rule_set
from thespider.agent.runners.scanners.sast.targets import find_targets


class Analysis(msgspec.Struct, frozen=True):
    rules: list[str]
    results: list[Result]  # traced flows first
    unread: dict[str, str]  # path -> why


def analyze(blobs: Mapping[str, str], read: Callable[[str], bytes], deadline: float, stop: threading.Event) -> Analysis:
    """Analyze those of the files that have rules. `blobs` has each path's hash."""
    targets = {path: found for path in blobs if (found := find_targets(path, partial(read, path)))}
    names = sorted({target.rule_set for found in targets.values() for target in found})
    rules = {rule.id: rule for name in names for rule in load_rule_set(name).rules}
    matcher = Matcher(Engine(read, deadline, stop), blobs, targets)
    matches = matcher.match_all_rules()
    results = sorted(_list_results(matches, rules), key=lambda result: not result.flow)
    return Analysis(sorted(rules), results, matcher.errors)


def _list_results(matches: Mapping[str, list[Match]], rules: Mapping[str, Rule]) -> Iterator[Result]:
    for path, file_matches in matches.items():
        for match in file_matches:
            rule = rules[match.rule]
            if rule.is_flow and not match.message.startswith("$PARAMETER"):
                continue
            place = Step(path, match.start.line, column=match.start.column)
            flow = (Step(path, match.source.line, "The data comes from here"), place) if match.source else ()
            yield Result(rule.id, rule.weakness, place, flow)
