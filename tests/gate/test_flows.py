"""The gate and a finding's life, where request data crosses files."""

import pytest

from tests.gate.repositories import MORE
from tests.support.flows import BROKEN, FLOW, SAFE, SAST, STORE, UNSAFE, route

pytestmark = pytest.mark.slow

SINK = "notes/store.py:2"
SUPPRESSED = STORE.replace("'\")\n", "'\")  # thespider: ignore[python.sql]\n", 1)


def statuses(repository):
    """Of the SQL injections, by file."""
    found = [one for one in repository.findings() if "SQL" in one["canonical_title"]]
    return {one["location"]["path"]: one["status"] for one in found}


def retest(repository, expect):
    [finding] = repository.findings()
    return repository.terminal("findings", "retest", finding["id"], "--trust", expect=expect).stdout


def test_a_call_from_a_route_into_an_old_unsafe_helper_is_new_though_ruff_knew_the_helper(repository):
    repository.main({"notes/store.py": STORE})
    repository.run()
    assert statuses(repository) == {"notes/store.py": "new"}
    for name, helper, new in (("unsafe", "find_notes", [SINK]), ("bound", "find_tags", [])):
        call = route(f'{helper}(g.db, request.args["q"])', f"from notes.store import {helper}")
        repository.branch({"web/app.py": call}, name)
        assert repository.check(expect=1 if new else 0) == new


def test_touching_or_moving_a_part_of_an_old_flow_passes(repository):
    repository.main(FLOW, SAST)
    repository.branch({"notes/service.py": FLOW["notes/service.py"] + MORE})
    assert repository.check(expect=0) == []
    assert statuses(repository) == {"notes/store.py": "new"}
    repository.branch({"web/views.py": MORE * 30 + UNSAFE}, "moved")
    repository.git("rm", "-q", "web/app.py")
    repository.commit()
    assert repository.check(expect=0) == []


def test_a_fix_at_the_source_closes_it_and_putting_the_flow_back_reopens_it(repository):
    repository.main(FLOW, SAST)
    for source, status in ((UNSAFE, "new"), (SAFE, "fixed"), (UNSAFE, "new"), (SAFE, "fixed")):
        repository.commit({"web/app.py": source})
        repository.run()
        assert statuses(repository) == {"notes/store.py": status}
    repository.branch({"web/app.py": UNSAFE})
    assert repository.check(expect=1) == [SINK]
    assert statuses(repository) == {"notes/store.py": "new"}


def test_a_flow_through_a_file_that_cannot_be_read_stays_open_and_other_files_lose_nothing(repository):
    other = route('g.db.execute(request.args["q"])')
    repository.main(FLOW | {"web/admin.py": other}, SAST)
    repository.run()
    repository.commit({"notes/service.py": BROKEN, "web/admin.py": SAFE})
    ran = repository.terminal("run", "--trust", "--fail-on", "off", "--json", expect=4)
    assert ran.json["coverage"]["failed"] == {"unscannable": ["notes/service.py"]}
    assert statuses(repository) == {"notes/store.py": "new", "web/admin.py": "fixed"}
    repository.main(FLOW, f'exclude = ["web/"]\n{SAST}')
    repository.run()
    assert statuses(repository)["notes/store.py"] == "new"


def test_a_subfolder_run_sees_flows_from_outside_it_and_closes_none(repository):
    repository.main(FLOW, SAST)
    repository.run("notes")
    assert statuses(repository) == {"notes/store.py": "new"}
    repository.commit({"web/app.py": BROKEN})
    repository.run("notes")
    assert statuses(repository) == {"notes/store.py": "new"}


def test_a_retest_follows_the_flow_through_the_whole_tree(repository):
    repository.main(FLOW, SAST)
    repository.run()
    assert "still reports python.sql" in retest(repository, expect=1)
    repository.commit({"notes/service.py": BROKEN})
    retest(repository, expect=4)
    assert statuses(repository) == {"notes/store.py": "new"}
    repository.commit(FLOW | {"web/app.py": SAFE})
    retest(repository, expect=0)
    assert statuses(repository) == {"notes/store.py": "fixed"}


def test_a_suppression_counts_on_the_default_branch_and_not_from_a_pull_request(repository):
    repository.main({"README.md": "Notes\n"}, SAST)
    repository.branch(FLOW | {"notes/store.py": SUPPRESSED})
    assert repository.check(expect=1) == [SINK]
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "feature")
    repository.run()
    assert statuses(repository) == {"notes/store.py": "accepted"}
