import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.support.reviewers import eventually
from thespider.server.db.embedded import programs
from thespider.server.db.embedded.cluster import Cluster
from thespider.server.db.migrate import MIGRATIONS

pytestmark = pytest.mark.slow


def status(laptop):
    return laptop("server", "status", "--json").json


def postmaster(laptop):
    return int((laptop.home / "thespider/server/postgres/data/postmaster.pid").read_text().split()[0])


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


def test_two_commands_that_start_the_server_at_once_share_it(laptop):
    folders = [laptop.folder / name for name in ("one", "two")]
    for folder in folders:
        folder.mkdir()
    for process in [laptop.start("init", cwd=folder) for folder in folders]:
        assert process.wait() == 0, process.stderr.read()
    assert len({laptop("findings", "list", "--json", cwd=folder).json["server"] for folder in folders}) == 1


def test_it_keeps_its_port_and_data_through_a_stop_and_a_kill_of_any_part(laptop):
    laptop("init")
    url, database = status(laptop)["url"], postmaster(laptop)
    laptop("server", "stop")
    assert not status(laptop)["running"]
    assert not is_alive(database)
    laptop("findings", "list")
    for victims in (["server"], ["database"], ["server", "database"]):
        pids = {"server": status(laptop)["pid"], "database": postmaster(laptop)}
        for victim in victims:
            os.kill(pids[victim], signal.SIGKILL)
        eventually(lambda: not any(is_alive(pids[victim]) for victim in victims), 60)  # noqa: B023
        assert laptop("findings", "list", "--json").json["server"] == url
        assert not is_alive(pids["database"])


def test_the_token_never_goes_to_a_stranger_who_took_the_port(laptop):
    laptop("init")
    url = status(laptop)["url"]
    laptop("server", "stop")
    with socket.create_server(("127.0.0.1", httpx.URL(url).port)) as stranger:
        assert laptop("findings", "list", "--json").json["server"] != url
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_loopback_is_not_authentication_and_the_home_is_private(laptop):
    laptop("init")
    url = status(laptop)["url"]
    assert httpx.get(f"{url}/v1/projects").status_code == 401
    assert httpx.post(f"{url}/v1/local-account", json={"key": "guess", "name": "x"}).status_code == 403
    for name in ("", "auth.toml", "server", "server/server.json"):
        assert (laptop.home / "thespider" / name).stat().st_mode & 0o077 == 0
    assert subprocess.check_output(["ps", "-o", "uid=", "-p", str(postmaster(laptop))]).strip() != b"0"


def test_it_stops_when_idle(laptop):
    laptop("init", env={"THESPIDER_IDLE_SECONDS": "2"})
    database = postmaster(laptop)
    eventually(lambda: not is_alive(database), 60)
    assert not status(laptop)["running"]


def test_a_second_foreground_server_is_refused_with_the_remedy(laptop):
    laptop("init")
    assert "server stop" in laptop("server", "start", expect=6).stderr


def test_an_unreachable_database_is_named(laptop, tmp_path):
    ran = laptop("server", "start", "--port=0", "--database-url", f"postgresql:///none?host={tmp_path}", expect=6)
    assert "cannot connect to the database" in ran.stderr


def test_the_bundled_programs_serve_where_the_system_has_none(tmp_path, monkeypatch):
    import psycopg

    monkeypatch.setattr(programs, "_SYSTEM_FOLDERS", ())
    monkeypatch.setenv("PATH", "")
    with Cluster(tmp_path / "postgres") as cluster, psycopg.connect(cluster.url()) as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
        assert connection.info.server_version >= 160000


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_an_ordinary_user_can_run_the_private_database():
    script = """
import asyncio, encodings.idna, os, pathlib, stringprep, sys
from thespider.server.db.embedded.cluster import Cluster
from thespider.server.db import migrate
migrate.MIGRATIONS = pathlib.Path(sys.argv[1], "migrations")
os.setgid(65534); os.setuid(65534)
with Cluster(pathlib.Path(sys.argv[1], "postgres")) as cluster:
    print(asyncio.run(migrate.prepare_database(cluster.url())).runtime_url)
"""
    with tempfile.TemporaryDirectory(prefix="a home ") as home:
        shutil.copytree(MIGRATIONS, Path(home, "migrations"))
        os.chown(home, 65534, 65534)
        assert "thespider_" in subprocess.check_output([sys.executable, "-c", script, home], text=True, cwd="/")


def test_after_the_local_data_is_deleted_each_folder_gets_a_project_of_its_own_again(laptop):
    laptop.write({"one/app/a.py": "eval(x)\n", "two/app/b.py": "x = 1\n"})
    one, two = laptop.folder / "one/app", laptop.folder / "two/app"
    assert laptop("run", "--json", cwd=one, expect=1).json["project"]["selector"] == "local/app"
    laptop("server", "stop")
    shutil.rmtree(laptop.home / "thespider/server/postgres")
    assert "thespider run" in laptop("findings", "list", cwd=one, expect=6).stderr
    assert laptop("run", "--json", cwd=two).json["project"]["selector"] == "local/app"
    assert laptop("findings", "list", "--json", cwd=one, expect=6).json["error"]["code"] == "project_not_found"
    assert laptop("run", "--json", cwd=one, expect=1).json["project"]["selector"] == "local/app-2"
    assert laptop("init", "--json", cwd=one).json["project"]["selector"] == "local/app-2"
    assert "uid" not in (one / ".thespider/config.toml").read_text()


def test_a_cloned_config_gets_its_local_project_once_it_is_trusted(laptop):
    laptop.write({"clone/.thespider/config.toml": 'project = "acme/pay"', "clone/a.py": "x = 1", "own/a.py": "x = 1"})
    laptop("run", "clone", expect=5)
    assert laptop("run", "clone", "--trust", "--json").json["project"]["selector"] == "acme/pay"
    assert laptop("run", "own", "--json").json["project"]["selector"] == "local/own"
    assert laptop("init", "own", "--project=no/such", "--json", expect=6).json["error"]["code"] == "project_not_found"


def test_no_report_goes_to_a_server_that_an_earlier_version_left_running(laptop):
    code = "import thespider; thespider.__version__ = '0.0.9'; from thespider.cli.main import main; main()"
    command = [sys.executable, "-c", code, "server", "start", "--background"]
    with subprocess.Popen(command, env=laptop.env, stdout=subprocess.DEVNULL) as old:
        try:
            eventually(lambda: status(laptop)["running"], 60)
            laptop.write({"app.py": "x = 1\n"})
            refusal = laptop("run", expect=6).stderr
            assert "the server is version 0.0.9" in refusal and "`thespider server stop`" in refusal
        finally:
            old.terminate()
    laptop("run")
