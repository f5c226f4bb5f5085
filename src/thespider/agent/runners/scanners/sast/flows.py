"""Joining the engine's matches, each within one function, into flows across functions and files.

The search runs backwards. A function whose parameter reaches a sink is a sink itself, so the engine is asked again
about the files that call it, until no new function turns up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec

from thespider.agent.code_map.graph import CodeMap, parameter_index
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.runners.scanners.sast.matcher import Matcher, Matches, Question
from thespider.agent.runners.scanners.sast.matches import Match
from thespider.agent.runners.scanners.sast.questions import ask_about_calls
from thespider.agent.runners.scanners.sast.results import Step
from thespider.agent.runners.scanners.sast.rules import RuleSet, Variant, source_kind
from thespider.agent.runners.scanners.sast.wrappers import Wrappers

MAX_CALLS = 6  # between a source and its sink


class Entry(msgspec.Struct, frozen=True):
    """A function's parameter that leads to a sink of this rule."""

    rule: str
    function: FunctionRef
    index: int


class Leg(msgspec.Struct, frozen=True):
    """The part of a flow within one function. It starts at a parameter, or with these steps from the request."""

    path: str
    match: Match
    start: Entry | tuple[Step, ...]


class FlowGraph:
    def __init__(self, code_map: CodeMap, matcher: Matcher, rule_sets: Mapping[str, RuleSet]) -> None:
        """`rule_sets` has those of the map's files, by path."""
        self._map = code_map
        self._matcher = matcher
        self._rule_sets = rule_sets
        self._wrappers = Wrappers(code_map)
        self._followed: set[tuple[str, FunctionRef]] = set()  # by rule
        self.last_legs: list[Leg] = []  # those that end at a sink
        self.legs_into: dict[Entry, list[Leg]] = defaultdict(list)

    def build(self, matches: Matches, flow_rules: set[str]) -> None:
        """Join the matches of the first run, in which these are the flow rules."""
        self._wrappers.find(self._matcher, matches, self._rule_sets)
        from_wrappers = self._matcher.ask(
            ask_about_calls(self._map, self._wrappers.calls, lambda _, rule, names: Variant(rule, wrappers=names))
        )
        self.last_legs = [*self._list_legs(matches, flow_rules), *self._list_legs(from_wrappers, flow_rules)]
        legs = self.last_legs
        for _ in range(MAX_CALLS):
            calls = self._matcher.ask(self._ask_about_callers(legs))
            legs = [leg for leg in self._list_legs(calls, flow_rules) if self._connect(leg)]

    def _list_legs(self, matches: Matches, flow_rules: set[str]) -> Iterator[Leg]:
        for path, file_matches in matches.items():
            for match in file_matches:
                if match.rule in flow_rules and (start := self._find_start(path, match)):
                    yield Leg(path, match, start)

    def _find_start(self, path: str, match: Match) -> Entry | tuple[Step, ...] | None:
        if match.source is None:
            return None
        if source_kind(match) != "parameter":
            return tuple(self._wrappers.trace_source(path, match) or ())
        function = self._map.function_at(path, match.source.offset) if path in self._map.files else None
        if function:
            for index, parameter in enumerate(function.function.parameters):
                if parameter.start <= match.source.offset < parameter.end:
                    return Entry(match.rule, function, index)
        return None

    def _ask_about_callers(self, legs: list[Leg]) -> dict[str, Question]:
        """Ask what reaches the calls of each function in which one of the legs starts."""
        calls = []
        for leg in legs:
            if isinstance(leg.start, Entry) and (leg.start.rule, leg.start.function) not in self._followed:
                self._followed.add((leg.start.rule, leg.start.function))
                calls += [(leg.start.rule, site) for site in self._map.callers(leg.start.function)]
        return ask_about_calls(self._map, calls, self._into_calls)

    def _into_calls(self, path: str, rule: str, callees: tuple[str, ...]) -> Variant:
        wrappers = self._wrappers.names_in(path, rule)
        return Variant(rule, from_request=True, from_parameters=True, wrappers=wrappers, callees=callees)

    def _connect(self, leg: Leg) -> bool:
        """Attach a leg that ends in a call's argument to the parameter that takes it. Return whether it has one."""
        offset = leg.match.start.offset
        for site in self._map.calls_at(leg.path, offset):
            for argument in site.call.arguments:
                if argument.start <= offset < argument.end:
                    callees = [
                        callee for callee in self._map.callees(site) if (leg.match.rule, callee) in self._followed
                    ]
                    for callee in callees:
                        index = parameter_index(site.call, argument, callee.function)
                        if index is not None:
                            self.legs_into[Entry(leg.match.rule, callee, index)].append(leg)
                    return bool(callees)
        return False
