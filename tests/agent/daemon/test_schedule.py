from datetime import date, datetime

import pytest

from tests.support.fleet import repo_table
from tests.support.reviewers import buckets, eventually
from thespider.agent.daemon.schedule import last_due


@pytest.mark.parametrize(
    ("now", "day"), [("2030-03-02T02:29Z", 1), ("2030-03-02T02:30Z", 2), ("2030-03-02T23:00-05:00", 3)]
)
def test_an_audit_is_due_from_its_time_of_day_in_utc(now, day):
    assert last_due("2:30", datetime.fromisoformat(now)) == date(2030, 3, day)


@pytest.mark.slow
def test_three_daemons_plan_each_audit_once_and_the_repository_only_narrows_it(terminal, workspace, machine, reviewer):
    ran = terminal.home / "ran"
    own = f'[[model]]\ncode = "test/reviewer"\nagent = "command"\ncommand = "touch {ran}"\n{buckets("a", "b")}'
    config = f'project = "other/one"\nexclude = [".thespider", "c.py"]\nnotes = "Staff are trusted."\n{own}'
    commit = terminal.commit({".thespider/config.toml": config} | {f"{name}.py": "x = 'FLAW'\n" for name in "abc"})
    terminal.git("checkout", "-q", "-b", "topic")
    terminal.commit({".thespider/config.toml": 'project = "other/one"\nexclude = ["a.py"]\n'})
    *projects, lost = [workspace.project() for _ in range(4)]
    workspace.server.sql("UPDATE projects SET default_branch = 'topic~1' WHERE id = %s", lost.id)
    tables = (repo_table(project, terminal.folder, 'schedule = "00:00"') for project in (*projects, lost))
    settings = reviewer.table() + "".join(tables)
    daemons = [machine(*projects, lost).serve(settings) for _ in range(3)]

    def campaigns(project):
        return project.api.get(f"{project.path}/campaigns").json()

    eventually(lambda: all(daemon.has_said("has no branch 'topic~1'") for daemon in daemons))
    eventually(lambda: all([one["status"] for one in campaigns(project)] == ["completed"] for project in projects))
    for daemon in daemons:
        daemon.stop()
    for [campaign] in map(campaigns, projects):
        assert (campaign["branch"], campaign["commit"], campaign["completed"]) == ("main", commit, 2)
    assert reviewer.seen() == ["a.py"] * 3 + ["b.py"] * 3
    assert all("Staff are trusted." in call["prompt"] for call in reviewer.calls())
    assert not (ran.exists() or campaigns(lost))
