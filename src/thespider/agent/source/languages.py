"""Which files are source or lock files, and how their comments are written."""

import re
from typing import Literal

Syntax = Literal["hash", "slash", "dash", "other"]  # by how a comment starts: `#`, `//`, `--` or otherwise

_SUFFIXES: dict[Syntax, str] = {
    "hash": "py pyi pyw pyx rb rake sh bash zsh ksh fish pl pm r ex exs jl nim cr ps1 psm1 tcl coffee awk gd vy "
    "wsgi tac csh tcsh command nu raku star smk",
    "slash": "js jsx mjs cjs ts tsx mts cts go rs java kt kts scala groovy c h cc cpp cxx hpp hh hxx cu m mm cs swift "
    "dart php phtml zig sol d v vue svelte astro fs cls move gs ino sc fsx csx trigger nf php3 php4 php5 php7 hack",
    "dash": "lua hs elm sql adb ads psql pgsql plsql tsql pks pkb",
    "other": "clj cljs cljc lisp el scm rkt erl hrl ml mli vb vbs bas bat cmd asm f f90 f95 pas cob cbl jsp asp aspx "
    "cshtml razor erb ejs cgi ipynb s abap cfm cfc ascx ashx asmx vbhtml jspx jspf haml slim pug mako rmd qmd",
}
_SYNTAX = {suffix: syntax for syntax, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_BUILD_AND_INFRASTRUCTURE_SUFFIXES = (
    "tf tfvars tofu hcl nomad bicep nix pp sls rego jsonnet libsonnet "
    "dockerfile containerfile mk mak cmake gradle sbt bzl bazel gemspec podspec ru "
    "jenkinsfile just service bats hta applescript cue tftpl vcl cron xsl xslt"
)
_BUILD_AND_INFRASTRUCTURE = frozenset(_BUILD_AND_INFRASTRUCTURE_SUFFIXES.split())
_PROSE = {"md", "markdown", "rst", "adoc", "dockerignore"}
_SOURCE_NAME = re.compile(
    r"(?:^|/)(?:(?:[Dd]ockerfile|Containerfile|[Mm]akefile|GNUmakefile|Jenkinsfile)(?:[._-][^/]*)?|CMakeLists\.txt"
    r"|(?:Vagrant|Rake|Proc|Caddy|Tilt|Earth|Fast|Snake|[Jj]ust)file|BUILD|PKGBUILD|SCons(?:truct|cript)|crontab"
    r"|\.htaccess|\.envrc|(?:nginx|httpd)\.conf|[Ww]eb\.config|fly\.toml"
    r"|(?:(?:docker-)?compose(?:[.-][^/]*)?|[^/]*\.gitlab-ci|\.travis|\.drone|(?:azure|bitbucket)-pipelines|cloudbuild"
    r"|Pulumi|roles/[^/]+/(?:tasks|handlers)/[^/]+"
    r"|buildspec|serverless|kustomization|Taskfile|\.circleci/config|\.github/workflows/[^/]+)\.ya?ml|[^/]*\.tf\.json)$"
)
_LOCK_NAME = re.compile(
    r"^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|\.terraform\.lock\.hcl)$"
    r"|^(yarn|uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer|flake|mix|pubspec|bun|deno|pixi)\.lock$"
)
# Signs that a data or markup file runs, or defines infrastructure.
_YAML_SIGN = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?(?:(?: *- )?apiVersion: *[\"']?(?:v1\b|[\w.-]+/v\d|\{\{)|AWSTemplateFormatVersion:"
    rb"|#cloud-config|(?:- +|  )(?:hosts|import_playbook):(?s:.){0,2000}?^  (?:(?:pre_|post_)?tasks|roles):"
    rb"|runs:(?s:.){0,2000}?^ +using:"
    rb"|services:(?s:.){0,2000}?^ +(?:image|build):| +Type: *[\"']?AWS::|[ -]+ansible\.builtin\.)"
)
_JSON_SIGN = re.compile(
    rb'"(?:AWSTemplateFormatVersion"|Type": *"AWS::|apiVersion": *"(?:v1|[\w.-]+/v\d\w*)")'
    rb"|deploymentTemplate\.json#"
)
_MARKUP_SIGN = re.compile(
    rb"""(?i)<(?:script\b(?![^<>]{0,200}json["'])|\?php|\w[^<>]{0,500}?(?:\son[a-z]{3,20} ?=|["'=]javascript:))"""
)
_MARKUP_SUFFIXES = (
    "html htm xhtml shtml svg jinja jinja2 j2 twig hbs handlebars mustache njk liquid tmpl tpl gohtml ftl heex eex vm "
    "inc module"
)
_SIGNS = {
    "yml": _YAML_SIGN,
    "yaml": _YAML_SIGN,
    "json": _JSON_SIGN,
    **dict.fromkeys(_MARKUP_SUFFIXES.split(), _MARKUP_SIGN),
}


def file_suffix(path: str) -> str:
    """Return the suffix in lower case, without its dot."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def detect_syntax(path: str, start: bytes = b"") -> Syntax | None:
    """Return the syntax of a file whose content begins with `start`. None if it is in no programming language."""
    syntax = _SYNTAX.get(file_suffix(path))
    if syntax is None and start.startswith(b"#!"):
        return "hash"
    return syntax


def is_lock_file(path: str) -> bool:
    return _LOCK_NAME.match(path.rpartition("/")[2]) is not None


def is_source(path: str, content: bytes = b"") -> bool:
    """Whether the file runs or defines infrastructure. Without its content, whether its name alone says so."""
    suffix = file_suffix(path)
    if suffix == "cbl" and b"<?xml" in content[:8]:  # a list of comics, and no COBOL
        return False
    if suffix in _SYNTAX or suffix in _BUILD_AND_INFRASTRUCTURE or content.startswith(b"#!"):
        return True
    if suffix in _PROSE:
        return False
    if _SOURCE_NAME.search(path):
        return True
    sign = _SIGNS.get(suffix)
    return bool(sign and sign.search(content.replace(b"\r", b"\n")))


def may_be_source(path: str) -> bool:
    """Whether its name says that it is source, or its content could."""
    return is_source(path) or file_suffix(path) in _SIGNS
