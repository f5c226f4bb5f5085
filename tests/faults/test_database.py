"""A database that goes away, hangs or turns read-only in the middle of things."""

import pytest

from tests.support.reviewers import eventually
from tests.support.uploads import import_body, semgrep_log
from thespider.server.http.large_requests import LARGE

pytestmark = pytest.mark.slow
HOW = pytest.mark.parametrize("how", ["is cut off", "hangs"])


@pytest.fixture
def project(relayed):
    yield relayed.workspace().project()
    relayed.relay.flowing.set()
    assert "Traceback" not in relayed.log.read_text(), relayed.log.read_text()


def campaigns(project):
    return project.api.get(f"{project.path}/campaigns").raise_for_status().json()


@HOW
@pytest.mark.parametrize("size", [0, LARGE + 1])
def test_a_request_is_refused_and_leaves_nothing_half_done(relayed, project, how, size):
    relayed.relay.fail_at(b'"Flaw 0"', how)  # the campaign and its slice are written by then
    reply = project.api.post(f"{project.path}/imports", content=import_body(size=size), timeout=60)
    assert (reply.status_code, reply.headers.get("Retry-After")) == (503, "1")
    assert "The database is unavailable" in reply.json()["error"]["message"]
    relayed.relay.flowing.set()
    assert campaigns(project) == []


def test_a_new_request_does_not_wait_for_ever_on_a_silent_database(relayed, project):
    relayed.relay.flowing.clear()
    for _ in range(2):  # on an old connection, then with none
        assert "The database is unavailable" in project.api.get("/v1/projects", timeout=30).text
    assert relayed.anonymous.get("/api/health").status_code == 200
    relayed.relay.flowing.set()
    assert campaigns(project) == []


def test_a_long_query_is_not_taken_for_silence(relayed, project):
    relayed.sql("""CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
                   'BEGIN PERFORM pg_sleep(3); RETURN NEW; END';
                   CREATE TRIGGER dawdle BEFORE INSERT ON submissions FOR EACH ROW EXECUTE FUNCTION dawdle()""")
    reply = project.api.post(f"{project.path}/imports", content=import_body(), timeout=60)
    relayed.sql("DROP FUNCTION dawdle CASCADE")
    assert reply.status_code == 201


@HOW
def test_an_import_that_is_being_matched_loses_nothing(relayed, project, user_of, how):
    user = user_of(project)
    user.write({"log.json": semgrep_log(3)})
    relayed.relay.fail_at(b"sha256:", how)  # the findings' fingerprints
    importing = user.start("import", "log.json")
    eventually(lambda: relayed.relay.struck)
    if how == "hangs":
        assert "The database is unavailable" in importing.stderr.readline()
    relayed.relay.flowing.set()
    assert importing.wait(60) == 0, importing.stderr.read()
    importing.communicate()
    assert user("findings", "list", "--json").json["summary"]["total"] == 3


@HOW
def test_a_run_pays_for_nothing_twice(relayed, project, user_of, reviewer, how):
    user = user_of(project, reviewer.table())
    user.write({"app.py": "x = 1  # FLAW\n"})
    relayed.relay.fail_at(b"Flaw in", how)
    running = user.start("run")
    eventually(lambda: relayed.relay.struck)
    if how == "hangs":
        assert any("The database is unavailable" in line for line in running.stderr)
    relayed.relay.flowing.set()
    stdout, stderr = running.communicate(timeout=90)
    assert (running.returncode, reviewer.seen()) == (1, ["app.py"]), stderr
    assert "Flaw in" in stdout


def test_a_database_that_turns_read_only_is_named(relayed, project):
    def switch(state):
        relayed.sql(f"""BEGIN READ WRITE; ALTER DATABASE {name} SET default_transaction_read_only = {state}; COMMIT;
                        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                        WHERE datname = current_database() AND pid <> pg_backend_pid()""")

    name = relayed.sql("SELECT current_database() AS name")[0]["name"]
    switch("on")
    eventually(lambda: "it is read-only" in project.api.post(f"{project.path}/imports", content=import_body()).text)
    switch("off")
    eventually(lambda: project.api.post(f"{project.path}/imports", content=import_body()).status_code == 201)
    assert len(campaigns(project)) == 1
