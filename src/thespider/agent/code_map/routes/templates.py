"""The templates that a handler renders."""

import re
from collections import defaultdict
from collections.abc import Iterable

from thespider.agent.code_map.routes.syntax import Block, Expression, count_shared_folders, texts_of

_TEMPLATE_FILE = re.compile(
    r"(?i)\.(?:x?html?|jinja2?|j2|njk|twig|hbs|handlebars|mustache|ejs|pug|jade|erb|haml|slim|jspx?|cshtml|ftl|vm"
    r"|mako|liquid|tmpl|tpl|gohtml|blade\.php|jbuilder)$"
)
_MAX_NAMESAKES = 200
_RENDER = re.compile(
    rb"\b(?:render(?:_template|_to_response|_to_string|View)?|Render|TemplateResponse|get_template|template|view|View"
    rb"|PartialView|ModelAndView|ExecuteTemplate|HTML|erb|haml|slim)"
    rb"[( ](?:\s{0,40}(?:request|req|[wrc]|\d{3}|http\.Status\w+),){0,2}\s{0,40}(?:\w{1,13}(?:=|: ))?"
    rb"(?:['\"`]([\w./@~-]{1,200})['\"`]|:(\w{1,80}))"
)
_VIEW_NAME = re.compile(rb"return \"([\w/-]{1,200})\";")


class TemplateIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)  # by the last two parts, and the last, without suffixes
        for path in filter(_TEMPLATE_FILE.search, paths):
            parts = _stem(path).split("/")
            for key in {parts[-1], "/".join(parts[-2:])}:
                self._by_name[key].append(path)

    def find(self, name: str, near: str) -> list[str]:
        """Return the file that a name means, the one closest to `near` if there are several."""
        stem = _stem(name.lstrip("./~@"))
        namesakes = self._by_name.get("/".join(stem.split("/")[-2:]), [])[:_MAX_NAMESAKES]
        found = [path for path in namesakes if f"/{_stem(path)}".endswith(f"/{stem}")]
        found.sort(key=lambda path: (-count_shared_folders(path, near), not path.endswith(name), len(path)))
        return found[:1]


def _stem(path: str) -> str:
    folder, slash, name = path.rpartition("/")
    return folder + slash + name.partition(".")[0]


def find_templates(index: TemplateIndex, handler: Block, framework: str) -> tuple[str, ...]:
    code = handler.source
    names = [(quoted or symbol).decode() for quoted, symbol in _RENDER.findall(code)]
    names += [
        decorator.arguments[0].name
        for decorator in handler.decorators
        if decorator.name in ("template", "Render", "Template") and decorator.arguments
    ]
    owner = handler.owner
    named = owner.member("template_name") if owner else None
    if isinstance(named, Expression):
        names += texts_of(named)
    implied = [name.decode() for name in _VIEW_NAME.findall(code)] if framework == "spring" else []
    folder = ""
    if framework == "rails":
        folder = handler.path.partition("controllers/")[2].removesuffix("_controller.rb")
        implied.append(handler.name)
    elif framework == "aspnet" and owner:
        folder = owner.name.removesuffix("Controller")
        implied += [handler.name] if b"View(" in code else []
    templates = []
    for name in names + implied:
        spellings = [name.replace(".", "/")] if framework == "laravel" else [f"{folder}/{name}", name]
        files = next(filter(None, (index.find(spelling, handler.path) for spelling in spellings)), [])
        templates += files or ([name] if name in names and framework != "rails" else [])
    return tuple(dict.fromkeys(templates))
