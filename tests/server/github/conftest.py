import pytest

from tests.support.github_app import GitHub, deliver, installation_event


@pytest.fixture(scope="module")
def github():
    with GitHub() as mock:
        yield mock
        mock.shutdown()


@pytest.fixture(scope="module")
def hub(start_server, github):
    """A server whose GitHub is the mock, with an App that is installed there."""
    server = start_server(**github.variables)
    server.admin = server.user("Admin", admin=True)
    github.register(server.admin)
    deliver(server, "installation", installation_event("created"))
    yield server
    assert "Traceback" not in server.log.read_text(), server.log.read_text()
