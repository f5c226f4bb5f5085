"""Which files are program source, and how their comments are written."""

from typing import Literal

Syntax = Literal["hash", "slash", "dash", "other"]

_SUFFIXES: dict[Syntax, str] = {
    "hash": "py pyi pyw pyx rb rake sh bash zsh ksh fish pl pm r ex exs jl nim cr ps1 psm1 tcl coffee awk gd vy",
    "slash": "js jsx mjs cjs ts tsx mts cts go rs java kt kts scala groovy c h cc cpp cxx hpp hh hxx cu m mm cs swift "
    "dart php phtml zig sol d v vue svelte astro fs cls move",
    "dash": "lua hs elm sql adb ads",
    "other": "clj cljs cljc lisp el scm rkt erl hrl ml mli vb vbs bas bat cmd asm f f90 f95 pas cob cbl jsp asp aspx "
    "cshtml razor erb ejs cgi ipynb",
}
_SYNTAX = {suffix: syntax for syntax, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def syntax_of(path: str, start: bytes = b"") -> Syntax | None:
    """None for a file that is no program. `start` is how its content begins."""
    return _SYNTAX.get(suffix_of(path)) or ("hash" if start.startswith(b"#!") else None)
