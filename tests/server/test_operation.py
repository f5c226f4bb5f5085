import json
import os
import pwd
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.audits import Audit, planned, report, snapshot
from tests.support.reviewers import eventually


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_metrics_count_the_claimable_slices_of_the_callers_projects(server, project):
    audit = Audit(project, snapshot(*(planned(bucket=str(n), estimate_usd=2) for n in range(3))), detached=True)
    audit.claim()
    seen = samples(project.workspace.owner.client("worker", projects=[project]))
    assert seen["thespider_claimable_slices", "model-a"] == 2
    assert seen["thespider_running_slices", "model-a"] == 1
    assert seen["thespider_month_charged_usd", "model-a"] == 2
    assert samples(server.workspace().owner.api) == {}
    assert any(name == "thespider_request_seconds_count" for name, *_ in samples(server.user(admin=True).api))


def test_the_log_is_json_and_holds_no_token_from_a_header_path_or_query(server, project):
    project.api.get(project.path, params={"token": "in-the-query"})
    server.anonymous.get("/share/in-the-path")
    project.api.get("/v1/projects")
    log = server.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    wanted = {"route": "/v1/projects/{project_id}", "status": 200, "user": project.workspace.owner.id}
    assert any(wanted.items() <= line.items() for line in lines)
    assert not any(secret in log for secret in (project.workspace.owner.token, "in-the-query", "in-the-path"))


@pytest.mark.slow
def test_behind_a_proxy_links_use_the_public_url_and_several_workers_share_metrics(start_server):
    server = start_server("--public-url", "https://audit.example.com", "--workers", "2")
    project = server.workspace().project()
    audit = Audit(project, snapshot(planned()))
    audit.work()
    campaign = project.api.get(audit.path, headers={"Host": "audit.example.com"}).json()
    assert campaign["web_url"].startswith("https://audit.example.com/projects/")
    assert samples(server.user(admin=True).api)["thespider_request_seconds_count", "POST", "/v1/projects", "201"] == 1


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled(new_database):
    """A database's direct URL, and one for a second role through PgBouncer in transaction mode."""
    direct = new_database()
    with psycopg.connect(direct, autocommit=True) as connection:
        connection.execute("CREATE ROLE pooled LOGIN")
        sockets, name = connection.info.host, connection.info.dbname
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text('"pooled" ""\n')
        Path(folder, "ini").write_text(
            f"[databases]\n{name} = host={sockets}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            f"unix_socket_dir =\nauth_type = trust\nauth_file = {folder}/users\npool_mode = transaction\n"
            "default_pool_size = 3\n"
        )
        user = ["-u", pwd.getpwuid(Path(sockets).stat().st_uid).pw_name] if os.geteuid() == 0 else []
        with subprocess.Popen(["pgbouncer", "-q", *user, f"{folder}/ini"]) as bouncer:
            eventually(lambda: is_listening(port))
            yield direct, f"postgresql://pooled@127.0.0.1:{port}/{name}?pgbouncer=true"
            bouncer.kill()


@pytest.mark.slow
@pytest.mark.needs("pgbouncer")
def test_two_servers_behind_pgbouncer_serve_one_audit_and_keep_tenants_apart(start_server, pooled):
    direct, through = pooled
    one, two = (start_server("--runtime-database-url", through, database_url=direct) for _ in range(2))
    projects = [server.workspace().project() for server in (one, two) * 2]

    def audit(project):
        Audit(project, snapshot(planned())).work(lambda claim: [report(f"Flaw of {project.id}")])
        exported = project.api.get(f"{project.path}/findings/export").json()["findings"]
        return [finding["canonical_title"] for finding in exported], len(project.api.get("/v1/projects").json())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(audit, projects)) == [([f"Flaw of {project.id}"], 1) for project in projects]
    one.stop()
    two.stop()
