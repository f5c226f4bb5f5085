import pytest

from tests.gate.repositories import Repository


@pytest.fixture
def repository(terminal, project):
    return Repository(terminal, project)
