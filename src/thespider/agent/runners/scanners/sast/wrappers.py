"""Wrappers: the application's own functions that return request data, such as `parse_body(request)`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.runners.scanners.sast.matcher import Matcher, Matches
from thespider.agent.runners.scanners.sast.matches import Match
from thespider.agent.runners.scanners.sast.results import Step
from thespider.agent.runners.scanners.sast.rules import RuleSet, Variant, source_kind
from thespider.agent.runners.scanners.sast.steps import carrying_steps

MAX_DEPTH = 3  # of wrappers around wrappers


class Wrappers:
    def __init__(self, code_map: CodeMap) -> None:
        self._map = code_map
        self._steps: dict[FunctionRef, list[Step]] = {}  # from the request to the wrapper's `return`
        self._names: dict[str, set[str]] = defaultdict(set)  # path -> the names by which it calls wrappers

    @property
    def calling_paths(self) -> list[str]:
        return sorted(self._names)

    def names_in(self, path: str) -> tuple[str, ...]:
        return tuple(sorted(self._names.get(path, ())))

    def find(self, matcher: Matcher, matches: Matches, rule_sets: Mapping[str, RuleSet]) -> None:
        """Find them, and then those that call them. `rule_sets` is by path.

        The first `matches` only show where to look: they were made without the rules' own sanitizers, which are slow.
        """
        paths = {wrapper.path for wrapper, _ in self._list_returns(matches, rule_sets) if self._map.callers(wrapper)}
        for _ in range(MAX_DEPTH):
            variants = {path: [Variant(rule_sets[path].returns_id, self.names_in(path))] for path in paths}
            paths = self._add(matcher.match_variants(variants), rule_sets)

    def trace_source(self, path: str, match: Match) -> list[Step] | None:
        """Return the steps from the request to a match's source. None if no request data is there."""
        assert match.source
        line, column, offset = match.source.line, match.source.column, match.source.offset
        kind = source_kind(match)
        if kind == "request":
            return [Step(path, line, "Request data enters", column)]
        if kind == "wrapper":
            for site in self._map.calls_at(path, offset):
                is_in_arguments = any(argument.start <= offset < argument.end for argument in site.call.arguments)
                if is_in_arguments:
                    break
                for callee in self._map.callees(site):
                    if callee in self._steps:
                        return [
                            *self._steps[callee],
                            Step(path, line, f"It comes back from `{site.call.name}`", column),
                        ]
        return None

    def _add(self, matches: Matches, rule_sets: Mapping[str, RuleSet]) -> set[str]:
        """Record the wrappers that these matches show. Return the paths in which a wrapper around a new one may be."""
        found: dict[FunctionRef, list[Step]] = {}
        for wrapper, match in self._list_returns(matches, rule_sets):
            is_new = wrapper not in self._steps and wrapper not in found
            if is_new and (source := self.trace_source(wrapper.path, match)):
                returned = Step(wrapper.path, match.start.line, f"`{wrapper.function.name}` returns it")
                found[wrapper] = [*source, *carrying_steps(wrapper.path, match), returned]
        self._steps |= found
        return self._add_callers(found)

    def _list_returns(self, matches: Matches, rule_sets: Mapping[str, RuleSet]) -> Iterator[tuple[FunctionRef, Match]]:
        for path in matches.keys() & rule_sets.keys():
            for match in matches[path]:
                if match.rule == rule_sets[path].returns_id and (
                    ref := self._map.function_at(path, match.start.offset)
                ):
                    yield ref, match

    def _add_callers(self, wrappers: Iterable[FunctionRef]) -> set[str]:
        paths = set()
        for wrapper in wrappers:
            for site in self._map.callers(wrapper):
                self._names[site.path].add(site.call.name)
                caller = self._map.function_at(site.path, site.call.start)
                if caller and self._map.callers(caller):
                    paths.add(site.path)
        return paths
