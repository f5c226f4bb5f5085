"""The manual names only commands, flags and pages that exist, and its configs load."""

import re
import shlex

import click
import pytest

from tests.journeys.manual import NOT_RUN, PAGES, ROOT, blocks, paste, script_of
from tests.support.terminal import Terminal
from thespider.agent.fleet.settings import read_settings
from thespider.cli.program import program
from thespider.client.config import parse_config

each_page = pytest.mark.parametrize("page", PAGES)


@each_page
def test_the_commands_and_flags_in_its_prose_exist(page):
    for call in re.findall(r"`thespider(?:-agent)? ([a-z][^`|<]*)", (ROOT / page).read_text()):
        command, rest = program, shlex.split(call)
        while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
            command = command.get_command(click.Context(command), rest.pop(0))
            assert command, call
        flags = {flag for option in command.params for flag in (*option.opts, *option.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= flags, call


@each_page
def test_its_configs_load(page, tmp_path):
    for config in blocks(page, "toml"):
        if config.startswith("# daemon.toml"):
            (tmp_path / "daemon.toml").write_text(config)
            assert read_settings(tmp_path / "daemon.toml").repos
        else:
            whole = config if "project = " in config else f'project = "acme/payments-api"\n{config}'
            assert parse_config(whole.encode(), page).models


@each_page
def test_no_block_hides_commands_under_another_language(page):
    opening = re.findall(r"^ *```(.*)", (ROOT / page).read_text(), re.MULTILINE)[::2]
    assert set(opening) <= {"sh", "toml", "json", "yaml", "csv", "python", "jinja", "text"}


@pytest.mark.parametrize("command", NOT_RUN)
def test_a_command_that_is_excused_from_running_is_still_in_the_manual(command):
    assert any(f"\n{command}" in f"\n{block}" for page in PAGES for block in blocks(page))


@pytest.mark.needs("bash")
@pytest.mark.parametrize(
    "block", ["false\ntrue", "false | true", "true  # exits 1", "(exit 4)  # exits 1", "id=$(false)"]
)
def test_a_block_with_an_unexpected_exit_code_fails(block, tmp_path):
    with pytest.raises(AssertionError, match="failed: "):
        paste(Terminal(tmp_path, tmp_path), script_of(block))


@each_page
def test_its_links_lead_somewhere(page):
    page = ROOT / page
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
