"""From the graph of flows to results, each with its steps."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping

from msgspec.structs import replace

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.runners.scanners.sast.cleaners import Cleaners
from thespider.agent.runners.scanners.sast.flows import Entry, FlowGraph, Leg
from thespider.agent.runners.scanners.sast.results import Result, Step
from thespider.agent.runners.scanners.sast.rules import Rule
from thespider.agent.runners.scanners.sast.steps import carrying_steps
from thespider.agent.runners.scanners.tooling import is_tooling
from thespider.schemas.enums import SEVERITIES

Chain = tuple[Leg, ...]  # each ends in a call of the function in which the next starts

_MAX_LINE_LENGTH = 1000
_PATH_TRAVERSAL = 22
_XSS = 79
_NEAR_LEGS = 2
_NEW_OBJECT = re.compile(r"""\bnew (?!String)[A-Z]|&(?:\w+\.)?[A-Z]\w*\{|, ?\[["']\w+["'] ?=>""")
_HOST_HEADER = re.compile(r"""(?i)(?:HTTP_|x[_-]forwarded[_-]|headers\.|header\w{0,6}[(\[]["'])host\b|SERVER_NAME""")
# Concatenation, interpolation and formatting, in any of the map's languages.
_BUILDS_TEXT = re.compile(
    r"""["'`]\s*[+%.]\s*[\w$(]|[+.]=?\s*["'`]|\bf["']|[$#]\{|\$"|"[^"]{0,200}\$\w|[Ff]ormat\(|printf\("""
)


class Tracer:
    def __init__(
        self,
        graph: FlowGraph,
        code_map: CodeMap,
        handler_inputs: Mapping[FunctionRef, Collection[int]],
        lines_of: Callable[[str], list[str]],
    ) -> None:
        """`handler_inputs` has each route's handler, with those of its parameters that hold request data."""
        self._graph = graph
        self._map = code_map
        self._handler_inputs = handler_inputs
        self._lines_of = lines_of
        self._cleaners = Cleaners(code_map)

    def traced(self, rules: Mapping[str, Rule]) -> Iterator[Result]:
        """Yield each flow from a request to a sink, the shortest first."""
        chains = []
        for last in self._graph.last_legs:
            chains += [chain for chain in self._walk_back(last) if self._starts_at_request(chain[0])]
        chains = [chain for chain in chains if not self._is_cleaned(chain, rules[chain[0].match.rule])]
        sinks = {(last.match.rule, last.path, last.match.start.line) for *_, last in chains}
        path_sources = set()
        for chain in sorted(chains, key=len):
            if _passes_a_sink(chain[-1], sinks):
                continue
            rule = rules[chain[0].match.rule]
            # A file's name is checked once, before it is handed on, however many calls then use the file.
            if rule.weakness.cwe == _PATH_TRAVERSAL and len(chain) > 1:
                source = (chain[0].path, chain[0].match.source)
                if source in path_sources:
                    continue
                path_sources.add(source)
            flow = self._list_steps(chain)
            weakness = replace(rule.weakness, confidence="high")
            if weakness.cwe == _PATH_TRAVERSAL and self._is_doubtful_path(chain):
                weakness = replace(weakness, severity="medium")
            doubt = self._find_doubt(chain, rule)
            if doubt:
                weakness = replace(weakness, severity=max(weakness.severity, "medium", key=SEVERITIES.index))
            yield Result(rule.id, weakness, self._find_flaw(chain), flow, decision=doubt)

    def untraced(self, rules: Mapping[str, Rule]) -> Iterator[Result]:
        """Yield the sinks that a parameter reaches whose value cannot be known, for the rules that ask for those."""
        for last in self._graph.last_legs:
            rule = rules[last.match.rule]
            if not rule.untraced or is_tooling(last.path):
                continue
            firsts = [chain[0] for chain in self._walk_back(last)]
            if any(map(self._starts_at_request, firsts)):
                continue
            starts = (first.start for first in firsts)
            entry = next((start for start in starts if isinstance(start, Entry) and self._is_uncalled(start)), None)
            if entry:
                title = rule.weakness.title.replace("request data", "a parameter").replace(
                    "Request data", "A parameter"
                )
                evidence = (
                    f"The parameter `{_parameter_name(entry)}` of `{entry.function.function.name}` reaches this line. "
                    "No call of that function was found, so its value may come from anywhere."
                )
                weakness = replace(rule.weakness, title=title, severity=rule.untraced)
                yield Result(rule.id, weakness, _end_of(last), evidence=evidence)

    def _walk_back(self, last: Leg) -> Iterator[Chain]:
        """Yield the chains that end in this leg. Each parameter is passed once, by the shortest way."""
        waiting: deque[Chain] = deque([(last,)])
        passed = set()
        while waiting:
            chain = waiting.popleft()
            yield chain
            start = chain[0].start
            if isinstance(start, Entry) and start not in passed:
                passed.add(start)
                waiting += [(leg, *chain) for leg in self._graph.legs_into.get(start, ())]

    def _starts_at_request(self, leg: Leg) -> bool:
        if isinstance(leg.start, Entry):
            return leg.start.index in self._handler_inputs.get(leg.start.function, ())
        return True

    def _is_cleaned(self, chain: Chain, rule: Rule) -> bool:
        return any(self._cleaners.are_passed(leg, rule.weakness.cwe) for leg in chain)

    def _find_doubt(self, chain: Chain, rule: Rule) -> str | None:
        """Name what makes it doubtful that an attacker's value arrives. Flows with the same doubt share a finding."""
        source = self._list_steps(chain)[0]
        if rule.weakness.cwe == _XSS and _HOST_HEADER.search(self._read_line(source.path, source.line)):
            return "the host header"  # the victim's browser or a proxy sets it
        for leg in chain[:-1] if len(chain) > _NEAR_LEGS else ():
            # Far from where it was put into an object, another field is likelier to be the one that is used.
            if _NEW_OBJECT.search(self._read_line(leg.path, leg.match.start.line)):
                return f"an object on its way to {chain[-1].path}"
        if rule.weakness.cwe == _XSS and (maker := self._cleaners.find_markup_library(chain[-1])):
            return f"the library function {maker}"
        return None

    def _read_line(self, path: str, number: int) -> str:
        return "".join(self._lines_of(path)[number - 1 : number])[:_MAX_LINE_LENGTH]

    def _is_doubtful_path(self, chain: Chain) -> bool:
        """Whether it comes from far, mostly through a stored record, or from a segment of the URL, with no `/`."""
        start = chain[0].start
        if len(chain) > _NEAR_LEGS or not isinstance(start, Entry):
            return len(chain) > _NEAR_LEGS
        line = start.function.function.line
        decorators = "".join(self._lines_of(chain[0].path)[max(line - 4, 0) : line])
        name = _parameter_name(start)
        return any(f"/{segment}" in decorators for segment in (f"{{{name}}}", f"<{name}>", f"<string:{name}>"))

    def _is_uncalled(self, entry: Entry) -> bool:
        function = entry.function
        return bool(function.function.name) and function not in self._handler_inputs and not self._map.callers(function)

    def _list_steps(self, chain: Chain) -> tuple[Step, ...]:
        steps: list[Step] = []
        for leg in chain:
            assert leg.match.source
            if not isinstance(leg.start, Entry):
                steps += leg.start
            elif steps:
                name = leg.start.function.function.name
                steps[-1] = replace(steps[-1], note=f"It is passed to `{name}`")
                note = f"`{name}` takes it as `{_parameter_name(leg.start)}`"
                steps.append(Step(leg.path, leg.match.source.line, note))
            else:
                note = f"Request data enters as the parameter `{_parameter_name(leg.start)}`"
                steps.append(Step(leg.path, leg.match.source.line, note))
            steps += carrying_steps(leg.path, leg.match)
            steps.append(replace(_end_of(leg), note="It is used here"))
        return tuple(steps)

    def _find_flaw(self, chain: Chain) -> Step:
        """Return the sink, or if helpers only hand on a text that their caller built, that caller's call.

        Many flaws may pass through one `run_query(sql)`. Each is mended, and triaged, where its text is put together.
        """
        builder = next((leg for leg in reversed(chain) if self._builds_text(leg)), chain[-1])
        return _end_of(builder)

    def _builds_text(self, leg: Leg) -> bool:
        lines = self._lines_of(leg.path)
        numbers = [step.line for step in carrying_steps(leg.path, leg.match)]
        numbers += range(leg.match.start.line, leg.match.end_line + 1)
        return any(
            _BUILDS_TEXT.search(lines[number - 1][:_MAX_LINE_LENGTH]) for number in numbers if number <= len(lines)
        )


def _passes_a_sink(leg: Leg, sinks: Collection[tuple[str, str, int]]) -> bool:
    """Whether the value is already reported on its way here, as HTML is where it is built and not again when sent."""
    lines = {assignment.line for assignment in leg.match.assignments if assignment.line < leg.match.start.line}
    return any((leg.match.rule, leg.path, line) in sinks for line in lines)


def _end_of(leg: Leg) -> Step:
    return Step(leg.path, leg.match.start.line, column=leg.match.start.column)


def _parameter_name(entry: Entry) -> str:
    return ", ".join(entry.function.function.parameters[entry.index].names)
