"""Each file of `routes/` is named after a framework, and has the routes that are expected and then an application."""

import time
from pathlib import Path

import pytest

from tests.agent.code_map.applications import map_of
from thespider.agent.code_map.routes.comments import without_comments
from thespider.agent.code_map.routes.finder import find_routes


def describe(route):
    handler = route.handler.function.name or "(inline)" if route.handler else "?"
    guards = ", ".join(f"{guard.name}={guard.kind}" for guard in route.guards if guard.kind != "other")
    templates = " ".join(route.templates)
    return f"{','.join(route.methods)} {route.url} {handler}{guards and ' | '}{guards}{templates and ' > '}{templates}"


@pytest.mark.parametrize("file", sorted(Path(__file__).with_name("routes").glob("*.txt")), ids=lambda file: file.stem)
def test_a_frameworks_routes_have_their_handlers_guards_and_templates(file):
    text = file.read_text()
    routes = find_routes(map_of(text))
    assert sorted(map(describe, routes)) == sorted(text.partition("--- ")[0].splitlines())
    assert {route.framework.replace("/", "-") for route in routes} == {file.stem}


def test_routers_that_are_mounted_on_each_other_end():
    mounts = "".join(f"a.use('/{number}', b); b.use('/{number}', a);\n" for number in range(200))
    text = f"--- a.js\nconst a = express(), b = express();\na.get('/x', f);\n{mounts}"
    assert 0 < len(find_routes(map_of(text))) <= 60


@pytest.mark.parametrize(
    ("language", "code", "left"),
    [
        ("python", b'def f():\n  """403"""\n  g("#a", """b""") # c', b'def f():\n  g("#a", """b""") '),
        ("javascript", b"f('//a', `\n//b`) /* c */ // d", b"f('//a', `\n//b`)  "),
        ("php", b"#[A] # b", b"#[A] "),
        ("ruby", b"f '#a' # b", b"f '#a' "),
    ],
)
def test_comments_go_and_strings_stay(language, code, left):
    assert without_comments(code, language) == left


@pytest.mark.parametrize("language", ["python", "go"])
@pytest.mark.parametrize("unit", [b"/* ", b'\\"', b":\n'''\"", b"`\\"])
def test_what_is_never_closed_is_passed_once(language, unit):
    start = time.process_time()
    without_comments(unit * 200_000, language)
    assert time.process_time() - start < 2
