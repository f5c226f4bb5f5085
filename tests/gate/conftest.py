import pytest

from tests.gate.forges import Forge
from tests.gate.repositories import Repository


@pytest.fixture
def repository(terminal, project):
    return Repository(terminal, project)


@pytest.fixture
def forge(request):
    """GitHub, unless the test names another."""
    with Forge(getattr(request, "param", "github")) as started:
        yield started
        started.shutdown()


@pytest.fixture
def login(project):
    token = project.workspace.owner.secret("ci", projects=[project])
    return {"THESPIDER_SERVER": project.workspace.server.url, "THESPIDER_TOKEN": token}
