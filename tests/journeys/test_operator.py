"""An operator backs a team's server up, upgrades it, and goes back by restoring into a new database."""

import shutil
from pathlib import Path

import pytest

import thespider
from tests.journeys.manual import CODE
from tests.support.browsers import PASSWORD, new_browser, sign_in
from tests.support.terminal import Terminal


@pytest.fixture
def later_build(tmp_path):
    """The variables that run a copy of the package with a higher version and one more migration."""
    package = shutil.copytree(Path(thespider.__file__).parent, tmp_path / "later/thespider")
    with (package / "__init__.py").open("a") as module:
        module.write('__version__ = "99.0.0"\n')
    (package / "server/db/migrations/9999_later.sql").write_text("ALTER TABLE users ADD COLUMN later integer DEFAULT 1")
    return {"PYTHONPATH": str(package.parent)}


@pytest.mark.slow
def test_an_upgrade_keeps_all_data_and_the_backup_is_the_way_back(start_server, new_database, later_build, tmp_path):
    server = start_server()
    browser = new_browser(server)
    account = {"name": "Operator", "email": "operator@example.com", "password": PASSWORD}
    browser.post("/api/auth/sign-up/email", json=account).raise_for_status()
    token = browser.post("/api/v1/tokens", json={"name": "Laptop", "scopes": ["read", "write", "admin"]}).json()[
        "token"
    ]
    operator = Terminal(tmp_path / "code", tmp_path / "home", THESPIDER_SERVER=server.url, THESPIDER_TOKEN=token)
    operator("workspaces", "create", "acme")
    operator.commit(CODE)
    [found] = operator("run", "--json", expect=1).json["verdict"]["findings"]
    operator("findings", "triage", found["id"], "--status", "accepted", "--note", "Behind the VPN", "--spent", "30m")
    link = operator(
        "report", "share", operator("report", "create", "--template", "audit").stdout.strip()
    ).stdout.strip()

    def all_data():
        sign_in(visitor := new_browser(server), account["email"]).raise_for_status()
        shown = operator("findings", "show", found["id"], "--json").json
        return (
            [shown[part] for part in ("finding", "reports", "sightings", "history")],
            operator("findings", "export").json["findings"],
            operator("entries", "export").stdout,
            visitor.get(link).raise_for_status().text,
        )

    def restart(**variables):
        server.variables = variables
        return server.start().anonymous.get("/api/health").headers["x-spantail-version"]

    before, database = all_data(), ("--database-url", server.database_url)
    operator("server", "backup", tmp_path / "before", *database)
    server.stop()

    assert restart(**later_build) == "99.0.0"
    assert all_data() == before
    assert operator("run", "--json", env=later_build).json["campaign"]["failed"] == 0
    operator("server", "backup", tmp_path / "after", *database, env=later_build)
    server.stop()

    server.database_url = new_database()
    empty = "--database-url", server.database_url
    for refused in (("start", "--port=0", *database), ("restore", tmp_path / "after", *empty)):
        assert "a newer TheSpider has written this data" in operator("server", *refused, expect=6).stderr

    operator("server", "restore", tmp_path / "before", *empty)
    assert restart() == thespider.__version__
    assert all_data() == before
