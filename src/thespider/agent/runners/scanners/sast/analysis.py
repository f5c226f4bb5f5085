"""One analysis of a whole tree: every rule, and the flows that cross functions."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import msgspec

from thespider.agent import code_map as code_map_package
from thespider.agent.blob_cache import BlobCache, digest_files
from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.code_map.routes.finder import find_routes
from thespider.agent.code_map.routes.records import Route
from thespider.agent.runners.scanners.sast import guards
from thespider.agent.runners.scanners.sast.engine import Engine
from thespider.agent.runners.scanners.sast.flows import FlowGraph
from thespider.agent.runners.scanners.sast.matcher import Matcher, Matches, digest
from thespider.agent.runners.scanners.sast.results import Result, Step
from thespider.agent.runners.scanners.sast.rules import Rule, load_rule_set
from thespider.agent.runners.scanners.sast.steps import carrying_steps
from thespider.agent.runners.scanners.sast.targets import find_targets
from thespider.agent.runners.scanners.sast.tracing import Tracer
from thespider.agent.source.encodings import split_lines

_SOURCES = (".py", ".yml", ".scm")


class Analysis(msgspec.Struct, frozen=True):
    rules: list[str]
    results: list[Result]  # traced flows first
    unread: dict[str, str]  # path -> why
    is_transient: bool = False  # another try may read more


def analyze(
    blobs: Mapping[str, str],
    read: Callable[[str], bytes],
    deadline: float,
    stop: threading.Event,
    test_code: Collection[str] = (),
) -> Analysis:
    """Analyze those of the files that have rules. `blobs` has each path's hash. No flow enters or leaves test code."""
    store = BlobCache("analyses", Analysis)
    key = digest([source_digest(), sorted(blobs.items()), sorted(test_code)])
    if known := store.read([key]):
        return known[key]
    analysis = _analyze(blobs, read, Engine(read, deadline, stop), test_code)
    if not analysis.is_transient:
        store.write({key: analysis})
    return analysis


@cache
def source_digest() -> str:
    """Hash the code and the rules that make an analysis."""
    here = Path(__file__).parent
    files = [file for folder in (here, Path(code_map_package.__file__).parent) for file in folder.rglob("*")]
    return digest_files([here.parent / "rules" / "sast.toml", *(file for file in files if file.suffix in _SOURCES)])


def _analyze(
    blobs: Mapping[str, str], read: Callable[[str], bytes], engine: Engine, test_code: Collection[str]
) -> Analysis:
    targets = {path: found for path in blobs if (found := find_targets(path, partial(read, path)))}
    names = sorted({target.rule_set for found in targets.values() for target in found})
    rule_sets = {name: load_rule_set(name) for name in names}
    rules = {rule.id: rule for rule_set in rule_sets.values() for rule in rule_set.rules}
    matcher = Matcher(engine, blobs, targets, rule_sets)
    program = {path: blob for path, blob in blobs.items() if path not in test_code}
    with ThreadPoolExecutor(1) as thread:  # while this one waits for the engine
        mapping = thread.submit(CodeMap.build, program, read)
        matches = matcher.match_all_rules(targets.keys() & program, is_test_code=False)
        matches |= matcher.match_all_rules(targets.keys() - program, is_test_code=True)
    code_map = mapping.result()
    matcher.check_syntax([path for path, file in code_map.files.items() if file.has_errors])
    graph = FlowGraph(code_map, matcher, {path: rule_sets[targets[path][0].rule_set] for path in code_map.files})
    graph.build(matches, {rule.id for rule in rules.values() if rule.is_flow})
    routes = find_routes(code_map)
    tracer = Tracer(graph, code_map, _handler_inputs(routes), cache(lambda path: split_lines(read(path))))
    results = [
        *tracer.traced(rules),
        *guards.drop_guarded(_list_pattern_results(matches, rules), routes),
        *tracer.untraced(rules),
        *guards.find_unguarded(code_map, routes),
    ]
    return Analysis(sorted([*rules, *guards.RULES]), results, matcher.errors, matcher.has_transient_errors)


def _handler_inputs(routes: list[Route]) -> dict[FunctionRef, set[int]]:
    inputs: dict[FunctionRef, set[int]] = {}
    for route in routes:
        if route.handler:
            inputs.setdefault(route.handler, set()).update(route.inputs, route.bodies)
    return inputs


def _list_pattern_results(matches: Matches, rules: Mapping[str, Rule]) -> Iterator[Result]:
    """Yield the matches of the rules that run as they are written, in the rules' order."""
    order = {rule.id: position for position, rule in enumerate(rules.values()) if not rule.is_flow}
    for path, file_matches in matches.items():
        own = [match for match in file_matches if match.rule in order]
        for match in sorted(own, key=lambda match: order[match.rule]):
            place = Step(path, match.start.line, column=match.start.column)
            flow: tuple[Step, ...] = ()
            if match.source and match.source.line != place.line:
                source = Step(path, match.source.line, "The value comes from here", match.source.column)
                flow = (source, *carrying_steps(path, match), Step(path, place.line, "It is used here", place.column))
            yield Result(match.rule, rules[match.rule].weakness, place, flow)
