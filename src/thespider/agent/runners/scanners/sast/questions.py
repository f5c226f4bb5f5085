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
    """Return a question for each file with such a call, about only the functions that hold one.

    The engine tries all files' names on each file. So a question has each of them that its file calls, or else its
    answer would depend on which other answers were in the cache.
    """
    names = defaultdict(set)  # by rule
    rules = defaultdict(set)  # by path
    offsets = defaultdict(set)
    for rule, site in calls:
        names[rule].add(site.call.name)
        rules[site.path].add(rule)
        offsets[site.path].add(site.call.start)
    questions = {}
    for path, own_rules in rules.items():
        called = {call.name for call in code_map.files[path].calls}
        variants = [make_variant(path, rule, tuple(sorted(names[rule] & called))) for rule in sorted(own_rules)]
        questions[path] = Question(variants, list_other_functions(code_map.files[path], offsets[path]))
    return questions
