"""What the reviewer of a pull request is told of the change."""

from collections.abc import Callable, Iterator, Sequence

from thespider.agent.briefing.assignment import Assignment
from thespider.agent.briefing.diff_text import write_diffs
from thespider.agent.changes.change import Change
from thespider.agent.code_map.records import FunctionRef
from thespider.agent.code_map.routes.records import Route
from thespider.agent.prompts import file_name, quoted_section
from thespider.agent.runners.reviewers import Reviewers
from thespider.schemas.plans import FilePart

MAX_LISTED = 60  # lines of each list
MAX_CALLERS = 8  # of one function
_MAX_ENTRY = 400


def change_section(assignment: Assignment) -> str:
    change, claim = assignment.change, assignment.claim
    if change is None:
        return ""
    if claim.at_base:
        return quoted_section("change_at_base", _list("Lines", _edited_at_base(change, assignment.paths)))
    others = [file_name(path) for path in change.by_path if path not in assignment.paths]
    described = describe_change(change, claim.files, assignment.reviewers, claim.model_code)
    return "\n\n".join(filter(None, [described, quoted_section("change_elsewhere", _list("Files", others))]))


def describe_change(change: Change, files: Sequence[FilePart], reviewers: Reviewers, model_code: str) -> str:
    """Write what a slice's review rests on. It is part of the slice's reuse key."""
    runner = next(runner for runner in reviewers.runners if runner.model.code == model_code)

    def may_see(path: str) -> bool:
        return runner.takes(path, reviewers.profile, lambda: change.base.snapshot.read(path))

    paths = list(dict.fromkeys(part.path for part in files))
    functions = _edited_functions(change, paths, may_see)
    guards = [
        f"{_name(each.after)}: had {_guards(each.before)}; now has {_guards(each.after)}"
        for each in sorted(change.guard_changes, key=lambda each: each.lost is None)
    ]
    parts = [
        _list("Routes whose guards differ", guards),
        _list("Routes that run an edited function", list(_routes_through(change, functions))),
        _list("Callers of edited functions", [line for ref in functions for line in _callers(change, ref)]),
        write_diffs(change, files, may_see),
    ]
    return quoted_section("change", "\n\n".join(filter(None, parts)) or "These files have no edits.")


def _edited_functions(change: Change, paths: Sequence[str], may_see: Callable[[str], bool]) -> list[FunctionRef]:
    """List the head's functions in these files that have gained or lost a line."""
    functions = []
    for path in paths:
        diff = change.by_path.get(path)
        if diff and path in change.head.code_map.files:
            shrunk = change.removed.functions_in(diff.old_path) if diff.old_path and may_see(diff.old_path) else []
            names = {(ref.function.owner, ref.function.name) for ref in shrunk if ref.function.name}
            grown = set(change.added.functions_in(path))
            for function in change.head.code_map.files[path].functions:
                ref = FunctionRef(path, function)
                if ref in grown or (function.owner, function.name) in names:
                    functions.append(ref)
    return functions


def _callers(change: Change, ref: FunctionRef) -> Iterator[str]:
    """Yield the calls of a function, those in other files first: the reviewer has this one before it."""
    sites = sorted(change.head.code_map.callers(ref), key=lambda site: site.path == ref.path)
    if ref.function.name and sites:
        places = ", ".join(f"{file_name(site.path)}:{site.call.line}" for site in sites[:MAX_CALLERS])
        more = f" and {len(sites) - MAX_CALLERS} more" if len(sites) > MAX_CALLERS else ""
        yield f"{ref.function.name} in {file_name(ref.path)}: {places}{more}"


def _routes_through(change: Change, functions: Sequence[FunctionRef]) -> Iterator[str]:
    handlers = set(functions)
    names = {ref.function.name for ref in functions}
    for route in change.head.routes:
        if route.handler in handlers or any(guard.name.rpartition(".")[2] in names for guard in route.guards):
            yield f"{_name(route)}: has {_guards(route)}"


def _edited_at_base(change: Change, paths: Sequence[str]) -> list[str]:
    """List line numbers alone, so that no text of the change reaches the review that it is judged against."""
    return [
        f"{file_name(diff.old_path)}: {', '.join(str(edit.old.start) for edit in diff.edits[:MAX_LISTED])}"
        for diff in change.by_path.values()
        if diff.old_path and diff.old_path in paths and diff.edits
    ]


def _name(route: Route) -> str:
    name = f"{','.join(route.methods)} {route.url} at {file_name(route.path)}:{route.line}"
    if route.handler and route.handler.path != route.path:
        name += f", handled at {file_name(route.handler.path)}:{route.handler.function.line}"
    return name


def _guards(route: Route) -> str:
    return ", ".join(guard.name for guard in route.guards) or "no guard"


def _list(title: str, entries: Sequence[str]) -> str:
    lines = [f"  {' '.join(entry.split())[:_MAX_ENTRY]}" for entry in entries[:MAX_LISTED]]
    if len(entries) > MAX_LISTED:
        lines.append(f"  and {len(entries) - MAX_LISTED} more")
    return "\n".join([f"{title}:", *lines]) if lines else ""
