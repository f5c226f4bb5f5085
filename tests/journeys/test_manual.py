"""The manual names only commands, flags and pages that exist."""

import re
import shlex
from pathlib import Path

import click
import pytest

from thespider.cli.program import program

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("skills/*/*.md")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands_in(text):
    blocks = re.findall(r"```(?:sh|yaml)\n(.*?)```", text.replace("\\\n", " "), re.DOTALL)
    inline = re.findall(r"`(thespider(?:-agent)? [^`\n|]+)`", text)
    for line in "\n".join(blocks + inline).splitlines():
        line = re.sub(r"""'[^']*'|"[^"]*\"""", "value", line).partition(" #")[0]
        for call in re.findall(r"(?:^|[\s(])thespider(?:-agent)? (?!https:)([a-z][^|&;<>)]*)", line):
            yield shlex.split(call)


@each_page
def test_its_commands_and_flags_exist(page):
    for words in commands_in(page.read_text()):
        command, rest = program, list(words)
        while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
            command = command.get_command(click.Context(command), rest.pop(0))
            assert command, words
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= flags, words


@each_page
def test_its_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}, path


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
