"""Imported logs, configs, source files, file names, secrets and templates."""

import json
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from liquid.exceptions import LiquidError
from pydantic import TypeAdapter

from tests.formats.samples import export, finding
from tests.support.damage import damaged, seeded, spliced
from tests.support.terminal import Terminal
from tests.support.uploads import semgrep_log
from thespider.agent.git.repository import Repository, path_name
from thespider.agent.source.anchors import Outline
from thespider.client.config import parse_config
from thespider.client.errors import UsageFailure
from thespider.client.transport import encode_json
from thespider.formats.importers.read import InvalidFile, read_import
from thespider.formats.secrets.masking import mask
from thespider.schemas.plans import ImportedFile
from thespider.server.reports.rendering.liquid import engine
from thespider.server.reports.rendering.liquid.errors import explain

PLACE = {"physicalLocation": {"artifactLocation": {"uri": "file:///r/a%20b.py"}, "region": {"startLine": 3}}}
RESULT = {"ruleId": "r", "level": "error", "message": {"text": "Flaw {0}", "arguments": ["x"]}, "locations": [PLACE]}
SARIF = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Tool"}}, "results": [RESULT]}]}
LOGS = [log.encode() for log in (json.dumps(SARIF), semgrep_log(), json.dumps(export(finding())))]
IMPORTED = TypeAdapter(ImportedFile)
CONFIG = b"""server = "https://example.com"\nproject = "a/b"\nexclude = ["x/**"]
[[model]]\ncode = "m"\nagent = "api"\ntimeout_seconds = 9\n[[bucket]]\ncode = "b"\npaths = ["src/[ab]*"]\n"""
CODE = spliced(
    *[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        "'",
        '"',
        "`",
        "'''",
        "${",
        "/",
        "/*",
        "*/",
        "//",
        "#",
        "\\",
        "@",
        ":",
        ";",
        ",",
        "=",
        "=>",
        "<",
        ">",
        "def",
        "class",
        "if",
        "func",
        "function",
        "x",
        "1",
    ],
    *(" ", " ", "\n", "\n", "\n  ", "\r", "\f", "\u2028", "\x00"),
)
SUFFIXES = st.sampled_from(["py", "ts", "go", "rs", "rb", "java", "c", "php", "sh", "yml", "txt"])
LIQUID = spliced(
    *[
        "{{",
        "}}",
        "{%",
        "%}",
        "{%-",
        "if",
        "endif",
        "for",
        "in",
        "endfor",
        "assign",
        "raw",
        "endraw",
        "x",
        "y",
        ".",
        "[",
        "]",
        "(",
        ")",
        "..",
        "|",
        ":",
        ",",
        "=",
        "==",
        "1",
        "'a'",
        "size",
        "join",
    ],
    *(" ", " ", "\n", "{{ x }}", "{{ y | join }}", "{% for x in y %}", "{% endfor %}", "{% if x %}", "{% endif %}"),
    most=12,
)


@seeded
@given(damaged(*LOGS))
def test_a_damaged_log_is_refused_or_the_server_takes_it(content):
    with suppress(InvalidFile):
        IMPORTED.validate_json(encode_json(read_import(content, None, "/r")))


@seeded
@given(damaged(CONFIG))
def test_a_damaged_config_is_refused_or_names_one_project(content):
    with suppress(UsageFailure):
        assert parse_config(content, "config.toml").project.count("/") == 1


@pytest.mark.parametrize("line", ["{}a = 1", "[{}a]", "x = {{{}a = 1}}"])
@pytest.mark.parametrize("part", ["a.", '"a\\"" . ', "'a'."])
def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(line, part):
    with pytest.raises(UsageFailure, match="a key has too many parts"):
        parse_config(line.format(part * 2000).encode(), "config.toml")


def test_the_undamaged_files_are_read():
    assert all((log := read_import(content, None)).reports or log.findings for content in LOGS)
    assert parse_config(CONFIG, "config.toml").project == "a/b"


@seeded
@given(CODE, SUFFIXES)
def test_the_anchors_and_symbols_of_any_text_survive_moving_it_down(text, suffix):
    def described(content, above):
        outline = Outline(f"a.{suffix}", content.encode())
        return [(outline.anchor(n), outline.symbol(n)) for n in range(above + 1, len(outline.lines) + 1)]

    assert described(text, 0) == described(f"\n\n{text}", 2)


@seeded
@given(*[spliced("password", "=", ": ", '"', "'", "://", "@", " ", "\n", "ghp_", "x")] * 2)
def test_a_token_is_masked_whatever_stands_around_it(before, after):
    token = "ghp_" + "wJ8sK2mQ9xLp4RtV7nYb3ZcD6fGh1AeU5iO0"
    assert token not in mask(f"{before} {token} {after}")


@seeded
@given(LIQUID)
def test_any_template_is_refused_with_a_reason_or_escapes_its_values(source):
    try:
        output = engine.render(source, {"x": "<", "y": ["<", "<"]}, escaping=True).finish()
        assert "<" not in output or "raw" in source
    except LiquidError as error:
        assert explain(error)


@pytest.mark.slow
@settings(seeded, max_examples=5)
@given(st.sets(spliced(*"\t\n\r \"'\\*:-é", "\udce9", "R100", most=4).map("{}x".format), min_size=10, max_size=20))
def test_git_s_output_is_read_right_for_any_file_name(tmp_path_factory, names):
    user = Terminal(*map(tmp_path_factory.mktemp, ("checkout", "home")))
    old = user.commit({name: f"{os.fsencode(name)}\n" for name in names})
    for name in names:
        (user.folder / name).rename(user.folder / f"{name}2")
    repository, spelled = Repository.discover(user.folder), {path_name(os.fsencode(name)) for name in names}
    assert repository.entries(old).keys() == spelled
    assert repository.renames(old, user.commit()) == {name: f"{name}2" for name in spelled}
