"""People at terminals with no checkout."""

import pytest

from tests.support.terminal import Terminal


class Member(Terminal):
    def ask(self, *arguments, **options):
        return self(*arguments, "--json", **options).json


@pytest.fixture
def terminal_of(tmp_path):
    def open_for(user):
        login = {"THESPIDER_SERVER": user.server.url, "THESPIDER_TOKEN": user.token}
        return Member(tmp_path / user.id / "my folder", tmp_path / user.id / "my home", **login)

    return open_for


@pytest.fixture
def owner(workspace, terminal_of):
    return terminal_of(workspace.owner)
