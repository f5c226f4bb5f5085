"""Which files belong beside which handler, and how exposed each file is, by the code map."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from thespider.agent.briefing.application import Application, handler_path
from thespider.agent.code_map.records import CallSite
from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.source.languages import file_suffix
from thespider.agent.source.paths import split_path
from thespider.schemas.plans import FilePart

_MAX_USERS = 2  # a file that more of them use stays in its folder, where a new import cannot move it
_STEPS = 2  # from a handler: its service, and that one's queries

_RISKY = re.compile(
    r"auth|login|session|token|passw|secret|crypt|secur|permission|admin|pay|billing|upload|api|route|view|handler"
    r"|controller|middleware|server|http|sql|query|db|exec|shell|serial|pars|template|workflow",
    re.I,
)
_LOW_RISK = re.compile(r"(^|[/_.-])(tests?|specs?|fixtures?|docs?|examples?|samples?|bench|mocks?|locales?)([/_.-]|$)")
_SINK = re.compile(
    r"(?i)eval|system|popen|spawn|shell_exec|passthru|command|\$?(?:exec|query|raw)(?:ute|sync|sql|raw|query|unsafe)*"
    r"|find_by_sql|\w+(?-i:Raw|_raw)|unserialize|deserialize|readobject|urlopen|send_?file|extractall|render_template_string"
    r"|mark_safe|html_safe"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_ROLES = frozenset(
    "controller handler route router view api index service model repository dao query impl helper "  # noqa: SIM905
    "resource app main".split()
)


class ProgramOrder:
    """The code is mapped on first use, so a plan without a model never waits for it."""

    def __init__(self, application: Application) -> None:
        self._snapshot = application.snapshot
        self._application = application

    @cached_property
    def leaders(self) -> dict[str, str]:
        """For a file that should be read with another, that one. Each chain of them ends at a handler's file."""
        leaders: dict[str, str] = {}
        reached = set(self._routes)
        users = set(self._routes)
        for _ in range(_STEPS):
            users_by_path = defaultdict(list)
            for user in sorted(users):
                for path in self._list_used(user) - reached:
                    users_by_path[path].append(user)
            reached.update(users_by_path)
            found = {path: leader for path, rivals in users_by_path.items() if (leader := _choose_leader(path, rivals))}
            leaders |= found
            users = set(found)
        return self._lead_partials(leaders) | leaders

    def rate(self, parts: Sequence[FilePart]) -> float:
        """Rate how exposed to attackers these files are, so that a budget that runs out was spent on the worst."""
        exposures = sorted((self._rate_exposure(part.path) for part in parts), reverse=True)
        return rate_names(self._snapshot, parts) / 2 + 2 * exposures[0] + sum(exposures[1:10]) / 3

    @cached_property
    def _routes(self) -> dict[str, list[Route]]:
        """By their handler's file."""
        routes = defaultdict(list)
        for route in self._application.planned_routes:
            routes[handler_path(route)].append(route)
        return dict(routes)

    def _list_used(self, path: str) -> set[str]:
        """Return the files that this one imports or calls, and those with its routes, their guards and templates."""
        code_map = self._application.code_map
        used: set[str | None] = set()
        for route in self._routes.get(path, ()):
            used.update(route.templates, [route.path])
            for guard in route.guards:
                used.add(guard.path)
                used.update(ref.path for ref in code_map.resolve(guard.path, 0, guard.name))
        if file := code_map.files.get(path):
            used.update(code_map.resolve_import(path, each.local_name) for each in file.imports if each.local_name)
            for call in file.calls:
                used.update(ref.path for ref in code_map.callees(CallSite(path, call)))
        return {each for each in used if each and each in self._snapshot.files}

    def _lead_partials(self, leaders: Mapping[str, str]) -> dict[str, str]:
        """Put a template that no handler names with the others of its folder, which probably include it."""
        users_by_kind = defaultdict(set)
        for user, routes in self._routes.items():
            for route in routes:
                for template in route.templates:
                    if template in leaders:
                        users_by_kind[_kind_in_folder(template)].add(user)
        partials = {}
        for path in self._snapshot.files if users_by_kind else ():
            users = users_by_kind.get(_kind_in_folder(path))
            if users and path not in self._routes and (leader := _choose_leader(path, users)):
                partials[path] = leader
        return partials

    def _rate_exposure(self, path: str) -> float:
        if not self._application.is_mapped:
            return 0
        file = self._application.code_map.files.get(path)
        has_sink = file is not None and any(_SINK.fullmatch(call.name) for call in file.calls)
        return has_sink + max(map(_rate_route, self._routes.get(path, ())), default=0)


def _rate_route(route: Route) -> int:
    if route.is_guarded:
        return 2
    return 3 if route.methods == ("GET",) else 4


def _kind_in_folder(path: str) -> tuple[str, str]:
    return split_path(path)[0], file_suffix(path)


def _choose_leader(path: str, users: Collection[str]) -> str | None:
    """Prefer a user that is named after the same thing. Only names decide, so edits seldom change the choice."""
    subject = _name_subject(path)
    namesakes = [user for user in users if subject and _name_subject(user) == subject]
    if not namesakes and len(users) > _MAX_USERS:
        return None
    folders = set(path.split("/")[:-1])
    return min(namesakes or users, key=lambda user: (-len(folders.intersection(user.split("/"))), len(user), user))


@lru_cache(10_000)
def _name_subject(path: str) -> frozenset[str]:
    """Return `{"user"}` for `UsersController.cs`, `user_service.py` and `users/index.html`."""
    folder, name = split_path(path)
    return _list_subjects([name.partition(".")[0]]) or _list_subjects(folder.split("/")[-2:])


def _list_subjects(names: Iterable[str]) -> frozenset[str]:
    return frozenset(word.lower().removesuffix("s") for name in names for word in _WORD.findall(name)) - _ROLES


def rate_names(snapshot: Snapshot, parts: Sequence[FilePart]) -> float:
    """Rate how exposed to attackers these files look by their paths."""
    scores = [_rate_name(part.path, snapshot.files[part.path].source) for part in parts]
    return max(scores) + sum(scores) / len(scores)


@lru_cache(100_000)  # each reviewer's buckets hold the same files
def _rate_name(path: str, is_source: bool) -> float:
    score = 2 if is_source else 1
    score += min(3, len(_RISKY.findall(path)))
    return score * 0.1 if _LOW_RISK.search(path) else score
