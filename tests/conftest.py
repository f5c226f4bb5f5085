"""Tests share one PostgreSQL and one server a process, and keep apart by each having a workspace."""

import os
import secrets
import shutil
import signal

import psycopg
import pytest

from tests.support.servers import CACHE, Server
from tests.support.terminal import Terminal
from thespider.server.db.embedded.cluster import Cluster


def pytest_configure():
    # Started in the background or under nohup, we ignore these, and so would the programs that tests send them to.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    os.environ["THESPIDER_CACHE"] = str(CACHE)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if missing := [program for program in mark.args if not shutil.which(program)]:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    options = ("fsync=off", "shared_buffers=64MB", "max_connections=200")
    with Cluster(tmp_path_factory.mktemp("cluster") / "postgres", *options) as running:
        yield running


@pytest.fixture(scope="session")
def new_database(cluster):
    """Call it for the URL of a new, empty database."""

    def create():
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(cluster.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return cluster.url(name)

    return create


@pytest.fixture(scope="session")
def server(new_database, tmp_path_factory):
    shared = Server(new_database(), tmp_path_factory.mktemp("server")).start()
    with shared.connect() as shared.connection:
        shared.user("Admin", admin=True)
        yield shared
    shared.stop()
    assert "Traceback" not in shared.log.read_text(), shared.log.read_text()


@pytest.fixture(scope="module")
def start_server(new_database, tmp_path_factory):
    """Call it for a server of the test's own, with arguments and environment variables. It costs about 2 s."""
    started = []

    def start(*arguments, database_url=None, **variables):
        folder = tmp_path_factory.mktemp("server")
        started.append(Server(database_url or new_database(), folder, *arguments, **variables))
        return started[-1].start()

    yield start
    for own in started:
        own.stop()


@pytest.fixture
def workspace(server):
    return server.workspace()


@pytest.fixture
def project(workspace):
    return workspace.project()


@pytest.fixture
def terminal(workspace, tmp_path):
    """The workspace's owner at a terminal, logged in to the shared server as CI would be."""
    login = {"THESPIDER_SERVER": workspace.server.url, "THESPIDER_TOKEN": workspace.owner.token}
    return Terminal(tmp_path / "checkout", tmp_path / "home", **login)


@pytest.fixture
def laptop(tmp_path):
    """A new user with no login, whose commands start a local server. It costs about 3 s."""
    user = Terminal(tmp_path / "my checkout", tmp_path / "my home")
    yield user
    user("server", "stop")
