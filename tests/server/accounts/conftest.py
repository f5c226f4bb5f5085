import pytest

from tests.support.mailboxes import Mailbox
from tests.support.providers import Providers
from tests.support.servers import Server


@pytest.fixture(scope="session")
def mailbox():
    with Mailbox() as running:
        yield running


@pytest.fixture(scope="session")
def providers():
    with Providers() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def team_server(new_database, tmp_path_factory, mailbox, providers):
    """A server that a network can reach, with SMTP and every provider configured."""
    variables = {"THESPIDER_SMTP_URL": f"smtp+plain://127.0.0.1:{mailbox.port}", **providers.variables}
    own = Server(new_database(), tmp_path_factory.mktemp("team"), "--allowed-host=team.example", **variables).start()
    yield own
    own.stop()
    assert "Traceback" not in own.log.read_text(), own.log.read_text()


@pytest.fixture
def instance(team_server):
    """That server with no user and its switches as they start."""
    tables = ("workspaces", "agents", "users", "invitations", "throttles", "audit_log", "tickets", "instance")
    team_server.sql("".join(f"DELETE FROM {table};" for table in tables) + "INSERT INTO instance DEFAULT VALUES")
    return team_server


@pytest.fixture
def admin(instance):
    return instance.user("Admin", admin=True)


@pytest.fixture
def mail_on(admin):
    settings = {"emailEnabled": True, "emailFromAddress": "audit@example.com", "emailFromName": "Audit, Équipe"}
    admin.api.patch("/api/v1/instance/email", json=settings).raise_for_status()
