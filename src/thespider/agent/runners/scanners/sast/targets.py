"""Which rules read which file."""

import re

import msgspec

from thespider.agent.code_map.grammars import Grammar, grammar_of
from thespider.agent.runners.base import ReadFile
from thespider.agent.source.languages import file_suffix, is_source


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
_SCRIPT = Target("scripts", "regex")
_CONTAINER = Target("containers", "regex")
_CLOUD = Target("cloud", "regex")
_SERVER = Target("servers", "regex")
_TERRAFORM = Target("terraform", "terraform")

_SUFFIXES = {
    _TEMPLATE: "html htm xhtml shtml jinja jinja2 j2 njk twig hbs handlebars mustache ejs pug jade erb haml slim jsp "
    "jspx jspf cshtml razor aspx ascx ftl vm mako liquid tmpl tpl gohtml vue svelte astro swig dust",
    _SCRIPT: "sh bash zsh ksh fish bats command ps1 psm1 bat cmd dockerfile containerfile mk mak just jenkinsfile "
    "gradle service cron tftpl nix",
    _CLOUD: "bicep",
    Target("xslt", "regex"): "xsl xslt",
    Target("sql", "regex"): "sql psql pgsql plsql tsql",
}
_BY_SUFFIX = {suffix: [target] for target, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# Terraform's strings hold start-up scripts and policies.
_BY_SUFFIX |= {suffix: [_TERRAFORM, _CLOUD, _SCRIPT] for suffix in ("tf", "tofu", "tfvars", "hcl", "nomad")}
_BY_NAME = {
    _SCRIPT: re.compile(
        r"(?:[Dd]ockerfile|Containerfile|[Mm]akefile|GNUmakefile|Jenkinsfile)(?:[._-].*)?"
        r"|(?:Proc|Earth|[Jj]ust)file|PKGBUILD|crontab|\.envrc|fly\.toml|.*\.gradle\.kts"
    ),
    _SERVER: re.compile(r"\.htaccess|(?:nginx|httpd)\.conf|[Ww]eb\.config|Caddyfile"),
    _PROGRAMS["ruby"]: re.compile(r"(?:Rake|Vagrant|Fast)file|.*\.podspec"),
}
# These are source only by their content or their name: a manifest, a CI job, an image with a script.
_IF_SOURCE = {
    "yml": [_CONTAINER, _CLOUD, _SCRIPT],
    "yaml": [_CONTAINER, _CLOUD, _SCRIPT],
    "json": [_CONTAINER, _CLOUD],
    "svg": [_TEMPLATE],
    "inc": [_PROGRAMS["php"]],
    "module": [_PROGRAMS["php"]],
}
_INTERPRETER = re.compile(
    rb"#![^\n]{0,100}?\b(python|node|ruby|php|make|execlineb|openrc-run|(?:ba|da|z|k|a)?sh)[\d.]*\b"
)
_BY_INTERPRETER = {
    b"python": _PROGRAMS["python"],
    b"node": _PROGRAMS["javascript"],
    b"ruby": _PROGRAMS["ruby"],
    b"php": _PROGRAMS["php"],
}


def find_targets(path: str, read: ReadFile) -> list[Target]:
    """Return each way in which the file is read. With none, the scanner does not take it."""
    if path.endswith(".blade.php"):
        return [_PROGRAMS["php"], _TEMPLATE]
    if grammar := grammar_of(path):
        return [_PROGRAMS[grammar]]
    suffix = file_suffix(path)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if path.endswith(".tf.json"):  # no rule reads Terraform in this form
        return []
    if suffix in _IF_SOURCE:
        return _IF_SOURCE[suffix] if is_source(path, read()) else []
    name = path.rpartition("/")[2]
    for target, pattern in _BY_NAME.items():
        if pattern.fullmatch(name) and is_source(path):
            return [target]
    return _find_by_interpreter(path, read)


def _find_by_interpreter(path: str, read: ReadFile) -> list[Target]:
    """A suffix such as `.postinst` names no language, so the first line does."""
    is_perl = file_suffix(path) == "pl"
    if is_source(path) and not is_perl:
        return []
    interpreter = _INTERPRETER.match(read())
    # Perl hands a file to the interpreter that its first line names, which a gem's stub relies on.
    if not interpreter or (is_perl and interpreter[1] != b"ruby"):
        return []
    return [_BY_INTERPRETER.get(interpreter[1], _SCRIPT)]
