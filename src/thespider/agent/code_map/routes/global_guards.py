"""Guards that an application's configuration puts on all of its routes, or on those that match a pattern."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import msgspec

from thespider.agent.code_map.routes.checks import kind_of_code
from thespider.agent.code_map.routes.guard_kinds import guards_of, shared
from thespider.agent.code_map.routes.program import Program
from thespider.agent.code_map.routes.records import ANY, Guard, GuardKind
from thespider.agent.code_map.routes.routers import METHODS, Endpoint
from thespider.agent.code_map.routes.syntax import Block, Expression, texts_of

_MAX_RULES = 300
_SPRING_MATCHERS = ("requestMatchers", "antMatchers", "mvcMatchers", "pathMatchers", "anyRequest", "anyExchange")
_SYMFONY_RULE = re.compile(rb"(?m)^ {0,40}- \{ ?path: ['\"]?\^([^,'\"\n]{1,200})[^\n]{1,200}?roles?: \[?['\"]?(\w+)")
_NEXT_MIDDLEWARE = re.compile(r"(.*/|)(?:middleware|proxy)\.[jt]s")
_ASPNET_DEFAULT = re.compile(rb"FallbackPolicy\b|new AuthorizeFilter\b|MapController[^;]{0,300}RequireAuthorization")


class _Rule(msgspec.Struct, frozen=True):
    guard: Guard
    patterns: tuple[str, ...] = ("/**",)
    methods: tuple[str, ...] = ()
    folders: tuple[str, ...] = ("",)  # of the routes that it covers

    def matches(self, endpoint: Endpoint, url: str) -> bool:
        if not endpoint.at.path.startswith(self.folders):
            return False
        if self.methods and endpoint.methods != ANY and not set(self.methods) & set(endpoint.methods):
            return False
        return any(_matches(pattern, url) for pattern in self.patterns)


def _matches(pattern: str, url: str) -> bool:
    """Match an Ant pattern, in which `**` ends the comparison and `*` ends that of one part."""
    parts = url.strip("/").split("/")
    wanted = pattern.strip("/").split("/")
    for index, part in enumerate(wanted):
        if part == "**":
            return url.endswith(wanted[-1].rpartition("*")[2])
        own = parts[index] if index < len(parts) else None
        if own is None or not (
            own == part or part.startswith("{") or ("*" in part and own.startswith(part.partition("*")[0]))
        ):
            return False
    return len(parts) == len(wanted)


class GlobalGuards:
    def __init__(self, program: Program) -> None:
        self._program = program

    def find(self, endpoint: Endpoint, url: str) -> list[Guard]:
        framework = endpoint.framework
        if framework in ("spring", "jax-rs", "servlet"):
            return self._first_match(self._once("spring", self._list_spring_rules), endpoint, url)
        if framework == "symfony":
            return self._first_match(self._once("symfony", self._list_symfony_rules), endpoint, url)
        finders = {
            "django": self._list_django,
            "nestjs": self._list_nest,
            "aspnet": self._list_aspnet,
            "nextjs": self._list_next,
        }
        rules = self._once(framework, finders[framework]) if framework in finders else []
        return shared(rule.guard for rule in rules if rule.matches(endpoint, url))

    def _once(self, name: str, find: "Callable[[], Iterator[_Rule]]") -> list[_Rule]:
        return self._program.once(("global", name), lambda: list(islice(find(), _MAX_RULES)), [])

    def _first_match(self, rules: list[_Rule], endpoint: Endpoint, url: str) -> list[Guard]:
        return shared([rule.guard for rule in rules if rule.matches(endpoint, url)][:1])

    def _list_spring_rules(self) -> Iterator[_Rule]:
        """Yield each `requestMatchers(...).hasRole(...)` of Spring Security, with those for any request last."""
        rules = []
        for block in self._program.blocks["java"]:
            for statement in (*block.calls, *block.returns, *block.bindings):
                chain = statement.chain()
                for matcher, decision in pairwise(chain):
                    if matcher.name in _SPRING_MATCHERS and decision.name not in (*_SPRING_MATCHERS, "and"):
                        patterns = tuple(texts_of(*matcher.arguments)) if matcher.arguments else ("/**",)
                        methods = tuple(argument.name for argument in matcher.arguments if argument.name in METHODS)
                        rules.append(_Rule(_describe_decision(decision), patterns or ("/**",) * bool(methods), methods))
        yield from sorted(rules, key=lambda rule: rule.patterns == ("/**",))

    def _list_symfony_rules(self) -> Iterator[_Rule]:
        for path in self._program.code_map.paths:
            if path.endswith(("/security.yaml", "/security.yml")) and "config/" in path and "/test" not in path:
                content = self._program.content(path)
                for rule in islice(_SYMFONY_RULE.finditer(content), _MAX_RULES):
                    role = rule[2].decode()
                    guard = Guard(
                        f"access_control({role})", _kind_of_role(role), path, content.count(b"\n", 0, rule.start()) + 1
                    )
                    yield _Rule(guard, _as_ant_patterns(rule[1].decode(errors="replace")))

    def _list_django(self) -> Iterator[_Rule]:
        for file in self._program.files.values():
            for setting in file.bindings if file.language == "python" else ():
                if setting.key in ("MIDDLEWARE", "MIDDLEWARE_CLASSES"):
                    yield from map(_Rule, filter(None, map(self._describe_middleware, setting.elements()[:50])))

    def _describe_middleware(self, entry: Expression) -> Guard | None:
        module_name, _, name = (entry.text() or "").rpartition(".")
        module = self._program.find_module(entry.block, module_name) if module_name else None
        code = module.member(name) if module else None
        kind: GuardKind = kind_of_code(code) if isinstance(code, Block) else "other"
        if "LoginRequired" in name or "RequireLogin" in name:
            kind = "authentication"
        elif name == "CsrfViewMiddleware":
            kind = "csrf"
        return None if kind == "other" else Guard(name, kind, entry.path, entry.line)

    def _list_nest(self) -> Iterator[_Rule]:
        for block in self._program.blocks["javascript"]:
            for call in block.calls:
                if call.name == "useGlobalGuards":
                    yield from map(_Rule, guards_of(call.arguments))
            for module in block.decorators:
                providers = module.option("providers") if module.name == "Module" else None
                for provider in providers.followed().items if providers else ():
                    token = provider.option("provide")
                    if token and token.name == "APP_GUARD":
                        yield from map(_Rule, guards_of([provider.option("useClass", "useExisting")]))

    def _list_aspnet(self) -> Iterator[_Rule]:
        for block in self._program.blocks["csharp"]:
            if block.calls and _ASPNET_DEFAULT.search(block.source):
                yield _Rule(Guard("fallback policy", "authentication", block.path, block.line))
                return

    def _list_next(self) -> Iterator[_Rule]:
        """Yield the middleware that lies beside `app/` or `pages/`, for the routes of that application."""
        for path, file in self._program.files.items():
            if found := _NEXT_MIDDLEWARE.fullmatch(path):
                guard = Guard("middleware", "other" if kind_of_code(file) == "other" else "unclear", path, 1)
                yield _Rule(guard, _list_next_patterns(file), folders=(f"{found[1]}app/", f"{found[1]}pages/"))


def _list_next_patterns(middleware: Block) -> tuple[str, ...]:
    """Approximate each entry of `config.matcher` by its fixed start."""
    config = middleware.member("config")
    matchers = texts_of(config.option("matcher")) if isinstance(config, Expression) else []
    patterns = [re.sub(r"[:(].*", "**", matcher) for matcher in matchers if "(?!api" not in matcher]
    return tuple(patterns) if matchers else ("/**",)


def _describe_decision(decision: Expression) -> Guard:
    name = decision.name + "".join(f"({text})" for text in texts_of(*decision.arguments)[:1])
    kinds: dict[str, GuardKind] = {
        "permitAll": "opt-out",
        "anonymous": "opt-out",
        "authenticated": "authentication",
        "fullyAuthenticated": "authentication",
    }
    return Guard(name, kinds.get(decision.name, "authorization"), decision.path, decision.line)


def _kind_of_role(role: str) -> GuardKind:
    if role in ("PUBLIC_ACCESS", "IS_AUTHENTICATED_ANONYMOUSLY"):
        return "opt-out"
    return "authentication" if role.startswith(("IS_AUTHENTICATED", "ROLE_USER")) else "authorization"


def _as_ant_patterns(regex: str) -> tuple[str, ...]:
    """Approximate a regular expression by its fixed start, with one pattern for each of a group's plain choices."""
    start, choices = re.match(r"([\w/-]*)(?:\(([\w|/-]+)\))?", regex).groups("")  # type: ignore[union-attr]
    if regex == f"{start}$":
        return (start,)
    starts = [start + choice for choice in choices.split("|")]
    return tuple(f"{text}**" if text.endswith("/") else f"{text}*/**" for text in starts)
