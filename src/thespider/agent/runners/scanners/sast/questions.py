"""Gathering what to ask the engine about some calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from thespider.agent.code_map.graph import CodeMap
from thespider.agent.code_map.records import CallSite
from thespider.agent.runners.scanners.sast.excerpts import list_other_functions
from thespider.agent.runners.scanners.sast.matcher import Question
from thespider.agent.runners.scanners.sast.rules import Variant

RuleCall = tuple[str, CallSite]  # a rule's id, and a call that matters to it
MakeVariant = Callable[[str, str, tuple[str, ...]], Variant]  # from a path, a rule and the names that are called


def ask_about_calls(code_map: CodeMap, calls: Iterable[RuleCall], make_variant: MakeVariant) -> dict[str, Question]:
    """Return a question for each file with such a call, about only the functions that hold one."""
    names: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))  # by path and rule
    offsets = defaultdict(set)
    for rule, site in calls:
        names[site.path][rule].add(site.call.name)
        offsets[site.path].add(site.call.start)
    questions = {}
    for path, by_rule in names.items():
        variants = [make_variant(path, rule, tuple(sorted(by_rule[rule]))) for rule in sorted(by_rule)]
        questions[path] = Question(variants, list_other_functions(code_map.files[path], offsets[path]))
    return questions
