"""Which of a handler's parameters the request fills."""

import re

from thespider.agent.code_map.records import Function
from thespider.agent.code_map.routes.frameworks.python_views import is_dependency, marks_of
from thespider.agent.code_map.routes.syntax import Block, Parameter

_WORD = re.compile(r"\w+")
_TEXT_TYPES = re.compile(r"(?i)str|string|bytes|any|unknown|mixed|dict|map|record|object|charsequence|array")
_CONTAINERS = re.compile(
    r"(?i)list|optional|union|none|null|undefined|set|sequence|collection|iterable|ienumerable|i\w*(?:list|collection)"
    r"|dictionary|multivaluemap|typing|java|lang|util"
)
_CONVERTED = re.compile(
    r"(?i)u?(?:int(?:eger)?|long|short|byte)|float|double|decimal|big\w+|number|bool(?:ean)?|[ug]uid\d?|literal"
    r"|(?:local|offset|zoned)?(?:date|time)(?:time)?(?:offset|only|span)?|instant|duration"
)
_SUPPLIED = re.compile(
    r"(?:Http(?:Servlet)?|Servlet|Server(?:Http)?|(?:Native)?Web)?(?:Request|Response)|WebSocket|BackgroundTasks"
    r"|\w*(?:Session|Context|Principal|Authentication)|Model(?:Map|AndView)?|BindingResult|Errors|Locale|Uri\w+"
    r"|RedirectAttributes|Pageable|CancellationToken"
)
_FROM_REQUEST = re.compile(
    r"Request(?:Param|Body|Header|Part)|(?:Path|Matrix)Variable|CookieValue|ModelAttribute|Query|Body|Headers"
    r"|(?:Query|Path|Form|Header|Cookie|Bean)?Param|From(?:Query|Route|Body|Form|Header|Uri)|AsParameters"
    r"|Map(?:QueryParameter|QueryString|RequestPayload)"
)
_NOT_FROM_REQUEST = re.compile(
    r"AuthenticationPrincipal|CurrentUser|Context|Auth|From(?:Keyed)?Services|(?:Session|Request)Attribute|Value"
)
_PIPE = re.compile(r"Parse(?!Array)\w+Pipe")
_NUMERIC_GROUP = re.compile(r"(?:\\d|\[0-9\])(?:[+*]|\{[\d,]+\})?")
_GROUP = re.compile(r"\((?:\?P<(\w+)>|(?!\?))([^()]{0,80})")
_VARIABLE = re.compile(r"<(?:(\w+)(?:\([^()<>]{0,80}\))?:)?(\w+)>|\{(\w+)\??(?:[:<]([^{}]{0,80}))?\}|:(\w+)")


def find_inputs(
    handler: Block, function: Function, framework: str, url: str
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the indexes of the parameters that hold request text, and of those that hold an object filled from it."""
    found: dict[str | None, list[int]] = {"text": [], "body": [], None: []}
    declared = {parameter.name: parameter for parameter in handler.parameters}
    named, unnamed = _list_variables(url)
    first = 1 if framework == "django" else 0  # its views take the request first
    for index, known in enumerate(function.parameters):
        parameter = declared.get(known.names[0]) if known.names else None
        parameter = parameter or next(
            (other for other in handler.parameters[:20] if known.start < other.end <= known.end), None
        )
        if parameter is None:
            continue
        if framework in ("fastapi", "connexion"):
            found[_classify_python(parameter)].append(index)
        elif framework in ("spring", "jax-rs", "nestjs", "aspnet") or _is_marked(parameter):
            found[_classify_annotated(parameter, framework)].append(index)
        elif handler.language in ("python", "php", "ruby"):
            is_positional = 0 <= index - first < len(unnamed) and unnamed[index - first]
            is_text = named.get(parameter.name, is_positional) or (known.takes_keywords and any(named.values()))
            is_bound = (
                framework == "laravel" and "{" in url and parameter.type in ("", "string")
            )  # it binds by position
            is_bound = is_bound or (framework == "slim" and index == 2)
            if is_bound or (is_text and (handler.language != "php" or _classify_type(parameter.type) == "text")):
                found["text"].append(index)
    return tuple(found["text"]), tuple(found["body"])


def _list_variables(url: str) -> tuple[dict[str, bool], list[bool]]:
    """Return whether each named variable of a path, and each unnamed group, may hold any text."""
    named = {}
    unnamed = []
    for variable in _VARIABLE.finditer(url):
        converter = variable[1] or variable[4] or ""
        is_converted = (
            _CONVERTED.fullmatch(converter) or converter in ("any", "slug") or _NUMERIC_GROUP.match(converter)
        )
        named[variable[2] or variable[3] or variable[5]] = not is_converted
    for name, pattern in _GROUP.findall(url):
        is_text = not _NUMERIC_GROUP.fullmatch(pattern)
        if name:
            named[name] = is_text
        else:
            unnamed.append(is_text)
    return named, unnamed


def _classify_type(type_name: str) -> str | None:
    words = [word for word in _WORD.findall(type_name) if not _CONTAINERS.fullmatch(word)]
    if not words or _TEXT_TYPES.fullmatch(words[-1]):
        return "text"
    if any(map(_CONVERTED.fullmatch, words)) or _SUPPLIED.fullmatch(words[-1]):
        return None
    return "body"


def _classify_python(parameter: Parameter) -> str | None:
    marks = marks_of(parameter)
    if any(map(is_dependency, marks)) or parameter.name in ("request", "user", "token_info"):
        return None
    declared = parameter.marks[0].follow() if parameter.marks else None
    if isinstance(declared, Block) and any(base.name.endswith("Enum") for base in declared.bases):
        return None
    is_annotated = parameter.type.partition("[")[0].endswith("Annotated")
    return _classify_type(parameter.type.partition("[")[2].partition(",")[0] if is_annotated else parameter.type)


def _is_marked(parameter: Parameter) -> bool:
    return parameter.block.language != "python" and any(_FROM_REQUEST.fullmatch(mark.name) for mark in parameter.marks)


def _classify_annotated(parameter: Parameter, framework: str) -> str | None:
    is_piped = any(_PIPE.fullmatch(argument.name) for mark in parameter.marks for argument in mark.arguments)
    if is_piped or any(_NOT_FROM_REQUEST.fullmatch(mark.name) for mark in parameter.marks):
        return None
    kind = _classify_type(parameter.type)
    if kind == "body" and not _names_class(parameter):  # an enumeration, or a type of some library
        return None
    if _is_marked(parameter):
        return kind
    is_service = re.match(r"I[A-Z]|.*(?:Service|Services|Db|Repository|Manager|Client)$", parameter.type)
    return None if framework == "nestjs" or (kind == "body" and is_service) else kind


def _names_class(parameter: Parameter) -> bool:
    block = parameter.block
    is_script = block.language == "javascript"  # its interfaces and literal types leave no class
    return is_script or any(block.program.find_class(word, block) for word in _WORD.findall(parameter.type))
