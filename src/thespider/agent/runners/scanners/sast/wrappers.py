"""Wrappers: the application's own functions that return request data, such as `parse_body(request)`.

Each rule has its own: a function that escapes HTML returns clean data for a page, but not for a query.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite, FunctionRef
from thespider.agent.runners.scanners.sast.excerpts import list_other_functions
from thespider.agent.runners.scanners.sast.matcher import Matcher, Matches, Question
from thespider.agent.runners.scanners.sast.matches import Match
from thespider.agent.runners.scanners.sast.questions import RuleCall, ask_about_calls
from thespider.agent.runners.scanners.sast.results import Step
from thespider.agent.runners.scanners.sast.rules import RuleSet, Variant, source_kind
from thespider.agent.runners.scanners.sast.steps import carrying_steps

MAX_DEPTH = 3  # of wrappers around wrappers

Wrapper = tuple[str, FunctionRef]  # a rule's id, and a function


class Wrappers:
    def __init__(self, code_map: CodeMap) -> None:
        self._map = code_map
        self._steps: dict[Wrapper, list[Step]] = {}  # from the request to the wrapper's `return`
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)  # by path and rule
        self.calls: list[RuleCall] = []

    def names_in(self, path: str, rule: str) -> tuple[str, ...]:
        """Return the names by which a file calls the rule's wrappers."""
        return tuple(sorted(self._names.get((path, rule), ())))

    def find(self, matcher: Matcher, matches: Matches, rule_sets: Mapping[str, RuleSet]) -> None:
        """Find them, and then those that call them. `rule_sets` is by path.

        The first `matches` only show where to look: they were made without the rules' own sanitizers, which are slow.
        """
        questions = self._ask_about_candidates(matches, rule_sets)
        for _ in range(MAX_DEPTH):
            calls = self._add_calls(self._add(matcher.ask(questions)))
            questions = ask_about_calls(
                self._map,
                [(rule, site) for rule, site in calls if self._is_in_called_function(site.path, site.call.start)],
                lambda _, rule, names: Variant(rule, wrappers=names, to_returns=True),
            )

    def trace_source(self, path: str, match: Match) -> list[Step] | None:
        """Return the steps from the request to a match's source. None if no request data is there."""
        assert match.source
        line, column, offset = match.source.line, match.source.column, match.source.offset
        kind = source_kind(match)
        if kind == "request":
            return [Step(path, line, "Request data enters", column)]
        if kind == "wrapper":
            for site in self._map.calls_at(path, offset):
                if _is_in_arguments(site, offset):
                    break
                for callee in self._map.callees(site):
                    if steps := self._steps.get((match.rule, callee)):
                        return [*steps, Step(path, line, f"It comes back from `{site.call.name}`", column)]
        return None

    def _ask_about_candidates(self, matches: Matches, rule_sets: Mapping[str, RuleSet]) -> dict[str, Question]:
        questions = {}
        for path in matches.keys() & rule_sets.keys():
            returns = {match.start.offset for match in matches[path] if match.rule == rule_sets[path].returns_id}
            if offsets := [offset for offset in returns if self._is_in_called_function(path, offset)]:
                variants = [Variant(rule.id, from_request=True, to_returns=True) for rule in rule_sets[path].flow_rules]
                questions[path] = Question(variants, list_other_functions(self._map.files[path], offsets))
        return questions

    def _is_in_called_function(self, path: str, offset: int) -> bool:
        function = self._map.function_at(path, offset)
        return bool(function and self._map.callers(function))

    def _add(self, returns: Matches) -> list[Wrapper]:
        """Record the wrappers that these matches show, and return the new ones."""
        found: dict[Wrapper, list[Step]] = {}
        for path, matches in returns.items():
            for match in matches:
                ref = self._map.function_at(path, match.start.offset)
                if ref is None or (match.rule, ref) in self._steps or (match.rule, ref) in found:
                    continue
                if source := self.trace_source(path, match):
                    returned = Step(path, match.start.line, f"`{ref.function.name}` returns it")
                    found[match.rule, ref] = [*source, *carrying_steps(path, match), returned]
        self._steps |= found
        return list(found)

    def _add_calls(self, wrappers: Iterable[Wrapper]) -> list[RuleCall]:
        calls = [(rule, site) for rule, function in wrappers for site in self._map.callers(function)]
        for rule, site in calls:
            self._names[site.path, rule].add(site.call.name)
        self.calls += calls
        return calls


def _is_in_arguments(site: CallSite, offset: int) -> bool:
    return any(argument.start <= offset < argument.end for argument in site.call.arguments)
