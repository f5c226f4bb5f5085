"""Which rules read which file."""

import msgspec

from thespider.agent.code_map.grammars import Grammar, grammar_of
from thespider.agent.runners.base import ReadFile
from thespider.agent.source.languages import file_suffix


class Target(msgspec.Struct, frozen=True):
    rule_set: str  # a folder of `rules/`
    analyzer: str  # the engine's name for how the file is read


_PROGRAMS: dict[Grammar, Target] = {
    "python": Target("python", "python"),
    "javascript": Target("javascript", "js"),
    "typescript": Target("javascript", "ts"),
    "tsx": Target("javascript", "ts"),
    "go": Target("go", "go"),
    "java": Target("java", "java"),
    "php": Target("php", "php"),
    "ruby": Target("ruby", "ruby"),
    "csharp": Target("csharp", "csharp"),
}
_TEMPLATE = Target("templates", "regex")
_TEMPLATE_SUFFIXES = (
    "html htm xhtml jinja jinja2 j2 njk twig hbs handlebars mustache ejs pug jade erb haml slim jsp jspx jspf cshtml "
    "razor aspx ascx ftl vm mako liquid tmpl tpl gohtml vue svelte astro swig dust"
)
_BY_SUFFIX = dict.fromkeys(_TEMPLATE_SUFFIXES.split(), _TEMPLATE)


def find_targets(path: str, read: ReadFile) -> list[Target]:
    """Return each way in which the file is read. With none, the scanner does not take it."""
    if path.endswith(".blade.php"):
        return [_PROGRAMS["php"], _TEMPLATE]
    if grammar := grammar_of(path):
        return [_PROGRAMS[grammar]]
    target = _BY_SUFFIX.get(file_suffix(path))
    return [target] if target else []
