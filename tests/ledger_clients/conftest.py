"""People at terminals with no checkout."""

import pytest

from tests.support.documents import document
from tests.support.terminal import Terminal


class Member(Terminal):
    def ask(self, *arguments, **options):
        ran = self(*arguments, "--json", **options)
        return document(ran, "ledger" if ran.returncode == 0 or "hooks" in ran.json else "error")


@pytest.fixture
def terminal_of(tmp_path):
    def open_for(user):
        login = {"THESPIDER_SERVER": user.server.url, "THESPIDER_TOKEN": user.token}
        return Member(tmp_path / user.id / "my folder", tmp_path / user.id / "my home", **login)

    return open_for


@pytest.fixture
def owner(workspace, terminal_of):
    return terminal_of(workspace.owner)
