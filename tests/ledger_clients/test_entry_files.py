"""Importing and exporting work entries."""

import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.damage import seeded
from tests.support.ledger import ENTRIES, log, ok
from thespider.formats.importers.values import InvalidFile
from thespider.formats.work_entries.csv_export import entries_csv
from thespider.formats.work_entries.read import read_entries

CLEAN = {"entryDate": "2026-06-13", "durationMinutes": 90, "description": "Café, then tea", "tags": ["a", "b"]}
CONTENT = ("entryDate", "durationMinutes", "description", "note", "tags", "startedAt", "endedAt")


def read(text, order=None):
    return [entry for _, entry in read_entries(text.encode(), order).entries]


def stored(workspace, *fields):
    entries = ok(workspace.owner.api.get(ENTRIES, params={"workspaceId": workspace.id, "limit": 200}))
    return [[entry[field] for field in fields] for entry in entries]


def total(workspace):
    return ok(workspace.owner.api.get(f"{ENTRIES}/stats", params={"workspaceId": workspace.id}))["entryCount"]


@pytest.mark.parametrize(
    "text",
    [
        'entryDate,durationMinutes,description,tags\n2026-06-13,90,"Café, then tea","a, b"\n',
        "\ufeffsep=;\r\nJune\r\n\r\nDate;Hours;Description;Tags;\r\n13.06.2026;1,5; Café, then tea ;a,b;\r\n;;;;\r\n",
        "DATE\tDuration\tdescription\ttags\r6/13/2026\t1:30:00\tCafé, then tea\ta; b",
        'day, minutes, description, tag\n"Jun 13, 2026", 90.0, "Café, then tea", "[""a"",""b""]"',
        'date,hours,description,tags\n２０２６/6/13,1.5E+00,"Café, then tea","a,b"',
        "\ufeff" + json.dumps(CLEAN) + "\r\n\r\n",
        json.dumps([CLEAN | {"durationMinutes": 90.0, "note": None}], indent=2),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert read(text) == [CLEAN]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no entries"),
        ("date,description\n2026-06-01,Work", "heading for durationMinutes"),
        ("date,minutes,description\n01/02/2026,5,Work", "line 2: date: 01/02/2026 could be two days"),
        ('date,minutes,description\n2026-06-01,5,"Two\nlines"\n2026-06-01,1.5,Work', "line 4: minutes: '1.5'"),
        ("date,duration,description\n2026-06-01,2.00,Work", "line 2: duration: 2.00 could be hours or minutes"),
        ('date,duration,description\n2026-06-01,"2,0",Work', "could be hours or minutes"),
        ("Start date,Start time,Duration,Description\n2026-06-01,09:00,2,Work", "could be hours or minutes"),
        ("date,minutes,description\n13/06/26,5,Work", "13/06/26 could be two days"),
        ("date,minutes,description\n0206-06-01,5,Work", "before 1970"),
        ("date,minutes,description\n2026-06-01,5,   ", "it has no description"),
        ("date,minutes,description\n2026-06-01,5,Tea, then work", "'then work' has no heading"),
        ('date,minutes,description\n2026-06-01,5,"Work\n2026-06-02,5,More', "line 2: it is not valid CSV"),
        ("date,minutes,hours,description\n2026-06-01,5,5,Work", "durationMinutes twice"),
        (json.dumps(CLEAN) + '\n{"entryDate": ', "line 2: it is not valid JSON"),
        (json.dumps(CLEAN | {"startedAt": "2026-06-13T09:00"}), "not a time with a zone"),
        (json.dumps(CLEAN | {"description": "😀" * 1001}), "the limit is 2,000"),
    ],
)
def test_what_is_wrong_or_could_mean_two_things_is_refused_by_line(text, said):
    with pytest.raises(InvalidFile, match=re.escape(said)):
        read(text)


def test_a_date_order_settles_the_day():
    text = "date,minutes,description\n01/02/2026,5,Work"
    assert [read(text, order)[0]["entryDate"] for order in ("dmy", "mdy")] == ["2026-02-01", "2026-01-02"]


def test_one_date_that_can_only_be_read_one_way_settles_the_others():
    entries = read("date,minutes,description\n01/02/2026,5,Work\n01/13/2026,5,Work")
    assert [entry["entryDate"] for entry in entries] == ["2026-01-02", "2026-01-13"]


@pytest.mark.parametrize("day", ["13/06/26", "0026-06-13", "13-Jun-26"])
def test_a_year_of_two_digits_is_in_this_century(day):
    assert read(f"date,minutes,description\n{day},5,Work", "dmy")[0]["entryDate"] == "2026-06-13"


PROSE = st.text("=+-@＝'\";,[ \t\r\na", min_size=1, max_size=8)


@seeded
@given(PROSE.filter(str.strip), PROSE, st.lists(st.text("=-'\";,[ a", min_size=1, max_size=4), min_size=1, max_size=3))
@pytest.mark.slow
def test_no_exported_cell_is_a_formula_and_each_reads_back_the_same(description, note, tags):
    entry = CLEAN | {"description": description, "note": note, "tags": tags, "id": "a", "workspaceId": "w"}
    text = entries_csv([entry])
    assert read(text) == [entry]
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip(" ").startswith(tuple("=+-@＝"))]


@pytest.mark.parametrize("format_", ["csv", "jsonl"])
@pytest.mark.slow
def test_an_export_imports_back_the_same_at_home_and_elsewhere(server, owner, project, terminal_of, format_):
    home, away = project.workspace, server.workspace()
    times = {"startedAt": "2026-06-01T09:00:00.000Z", "endedAt": "2026-06-01T09:30:00.000Z"}
    log(
        home.owner, project, description="=1+1", note="- a\r\n- b ", tags=["x,y", "@z"], entryDate="2026-06-01", **times
    )
    for _ in range(2):
        log(home.owner, project, description="Twin 日本語", entryDate="2026-06-01")
    before, file = stored(home, "id", *CONTENT), owner.folder / "export"
    with owner.start("entries", "export", "--format", format_) as process:
        file.write_bytes(process.stdout.buffer.read())
    assert owner.ask("entries", "import", file)["imported"] == 3
    assert stored(home, "id", *CONTENT) == before

    away.project()
    file.write_bytes(file.read_bytes().replace(home.owner.email.encode(), away.owner.email.encode()))
    for _ in range(2):
        terminal_of(away.owner)("entries", "import", file)
    assert stored(away, *CONTENT) == stored(home, *CONTENT)


def test_nothing_is_sent_until_the_whole_file_is_right(workspace, project, terminal_of):
    closed, member = workspace.project("Closed"), terminal_of(workspace.member(projects=[project]))
    good = [json.dumps(CLEAN)] * 150
    faults = (
        {"project": "nowhere"},
        {"project": closed.slug},
        {"user": workspace.owner.email},
        {"user": "a@example.com"},
    )
    member.write({"work.jsonl": "\n".join([*good, *(json.dumps(CLEAN | fault) for fault in faults)])})
    error = member.ask("entries", "import", "work.jsonl", "--project", project.slug, expect=5)["error"]
    assert error["code"] == "invalid_file"
    assert re.findall(r"line (\d+)", error["message"]) == ["151", "152", "153", "154"]
    member.write({"work.jsonl": json.dumps(CLEAN | {"nots": "Lost"})})
    ran = member("entries", "import", "work.jsonl", "--project", project.slug, "--dry-run")
    assert ran.stdout.startswith("Would import 1 entry, 1h 30m") and "ignored: nots" in ran.stderr
    assert total(workspace) == 0


@pytest.mark.slow
def test_a_large_import_is_split_doubles_nothing_and_is_exported_whole(owner, workspace):
    slugs = [workspace.project(f"P{number}").slug for number in range(11)]
    rows = [f"2026-06-0{1 + number // 410},5,Same,{slugs[min(number, 10)]}" for number in range(450)]
    owner.write({"work.csv": "\n".join(["date,minutes,description,project", *rows])})
    assert [owner.ask("entries", "import", "work.csv")["requests"] for _ in range(2)] == [6, 0]
    assert total(workspace) == len({entry["id"] for entry in owner.ask("entries", "export")["entries"]}) == 450


@pytest.mark.slow
def test_an_import_waits_out_the_rate_limit(server, owner, project):
    while project.api.post(ENTRIES, json={}).status_code != 429:
        pass
    server.sql("UPDATE throttles SET resets_at = now() + interval '4 seconds' WHERE key LIKE 'ledger%'")
    owner.write({"work.jsonl": json.dumps(CLEAN | {"project": project.slug})})
    assert "for the server's rate limit" in owner("entries", "import", "work.jsonl").stderr
    assert total(project.workspace) == 1
