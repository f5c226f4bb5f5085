"""`findings list`."""

import pytest

from tests.support.audits import report

INJECTION, REFUNDS, XSS = "SQL injection in load_user", "Missing check on refunds", "Reflected XSS in search"
REDIRECT, ARCHIVE, KEY, HASH = "Open redirect after login", "Archive paths escape", "Hardcoded signing key", "Weak hash"


def test_a_record_sums_up_its_reports(audited, server):
    first = audited.ask("findings", "list")["findings"][0]
    assert first == first | {
        "id": audited.injection,
        "canonical_title": INJECTION,
        "canonical_severity": "critical",
        "status": "new",
        "bucket_code": "core",
        "primary_file": "src/auth.py",
        "primary_line": 7,
        "reports": 2,
        "models": ["model-a", "model-b"],
        "passes": ["general"],
        "profiles_seen": ["security"],
        "web_url": f"{server.url}/projects/{audited.project.id}/findings?finding={audited.injection}",
    }


@pytest.mark.parametrize(
    ("flags", "titles", "summary"),
    [
        ("", {INJECTION, REFUNDS, XSS, REDIRECT, ARCHIVE, KEY, HASH}, (7, 5, 3, 1)),
        ("--open", {INJECTION, REFUNDS, XSS, REDIRECT, HASH}, (5, 5, 3, 1)),
        ("--actionable", {INJECTION, REFUNDS, REDIRECT, HASH}, (4, 4, 2, 1)),
        ("--status closed", {ARCHIVE, KEY}, (2, 0, 0, 0)),
        ("--status wont_fix", set(), (0, 0, 0, 0)),
        ("--open --severity critical,medium", {INJECTION, REDIRECT}, (2, 2, 1, 1)),
        ("--severity critical --severity low", {INJECTION, KEY}, (2, 1, 1, 0)),
        ("--branch feature", {HASH}, (1, 1, 0, 0)),
        ("--bucket side", {HASH}, (1, 1, 0, 0)),
        ("--category injection", {INJECTION}, (1, 1, 1, 0)),
        ("--q xss", {XSS}, (1, 1, 1, 0)),
        ("--q %", set(), (0, 0, 0, 0)),
        ("--since 2999-01-01", set(), (0, 0, 0, 0)),
        ("--min-likelihood 1", set(), (0, 0, 0, 0)),
        ("--profile bugs", {"Off by one in paging"}, (1, 1, 1, 0)),
    ],
)
@pytest.mark.slow
def test_a_page_and_all_agree_on_records_and_counts(audited, flags, titles, summary):
    page, everything = (audited.ask("findings", "list", *flags.split(), *mode) for mode in ([], ["--all"]))
    assert {finding["canonical_title"] for finding in page["findings"]} == titles
    assert tuple(page["summary"].values()) == summary
    assert page["pagination"]["total"] == summary[0]
    for key in ("filters", "summary", "findings"):
        assert everything[key] == page[key]


@pytest.mark.parametrize("sort", ["priority", "updated_desc", "updated_asc", "title"])
@pytest.mark.slow
def test_pages_add_up_to_all_in_every_order(audited, sort):
    pages = [audited.ask("findings", "list", "--sort", sort, "--limit", 4, "--offset", offset) for offset in (0, 4)]
    everything = audited.ask("findings", "list", "--sort", sort, "--all")
    assert pages[0]["findings"] + pages[1]["findings"] == everything["findings"]
    assert [printed["pagination"] for printed in (*pages, everything)] == [
        {"limit": 4, "offset": 0, "returned": 4, "total": 7, "truncated": True, "mode": "page"},
        {"limit": 4, "offset": 4, "returned": 3, "total": 7, "truncated": False, "mode": "page"},
        {"limit": None, "offset": 0, "returned": 7, "total": 7, "truncated": False, "mode": "all"},
    ]
    key = {"title": "canonical_title", "updated_asc": "updated_at", "updated_desc": "updated_at"}.get(sort)
    if key:
        values = [finding[key].lower() for finding in everything["findings"]]
        assert values == sorted(values, reverse=sort == "updated_desc")


def test_a_page_past_the_end_still_has_the_total(audited):
    printed = audited.ask("findings", "list", "--offset", 50)
    assert (printed["findings"], printed["pagination"]["total"], printed["pagination"]["limit"]) == ([], 7, 100)


def test_filters_are_echoed_with_the_token_and_since_as_sent(audited):
    campaign = audited.second.id
    printed = audited.ask("findings", "list", "--open", "--campaign", campaign, "--since", audited.first.id)
    assert printed["filters"] == dict.fromkeys(printed["filters"]) | {
        "status": "open",
        "campaignId": campaign,
        "since": str(audited.first.id),
    }
    assert [finding["canonical_title"] for finding in printed["findings"]] == [HASH]
    moment = "2020-01-01T10:00:00+02:00"
    printed = audited.ask("findings", "list", "--since", moment)
    assert (printed["filters"]["since"], printed["summary"]["total"]) == (moment, 7)


def test_the_open_total_is_a_campaigns_open_findings(audited):
    assert audited.ask("findings", "list", "--open")["pagination"]["total"] == audited.first.get()["open_findings"]


@pytest.mark.parametrize("limit", [0, 501])
def test_a_limit_out_of_range_is_a_usage_error(audited, limit):
    assert audited.ask("findings", "list", "--limit", limit, expect=5)["error"]["code"] == "invalid_limit"


def test_an_unknown_campaign_is_an_error_and_not_an_empty_list(audited):
    assert audited.ask("findings", "list", "--campaign", 2**62, expect=6)["error"]["code"] == "campaign_not_found"


def test_too_large_an_export_is_a_usage_error(agent, other_server):
    def answer(request):
        if "/export" in request.path:
            return 413, {"error": {"code": "export_too_large", "message": "Narrow it"}}, {}
        return 200, {"id": 1, "slug": "a", "selector": "a/a"}, {}

    agent.log_in(other_server(answer), "token")
    error = agent.ask("findings", "list", "--all", expect=5)["error"]
    assert (error["kind"], error["code"], error["httpStatus"]) == ("usage", "export_too_large", 413)


def test_in_a_pipe_stdout_is_the_table_alone_and_nothing_is_cut(audited):
    ran = audited("findings", "list", "--limit", 2, env={"COLUMNS": "30"})
    header, first, _ = ran.stdout.splitlines()
    assert header.split() == ["ID", "SEVERITY", "STATUS", "LIKELY", "TITLE", "LOCATION"]
    assert INJECTION in first and first.endswith("src/db.py:42")
    assert "\x1b" not in ran.stdout
    assert "1-2 of 7" in ran.stderr and "--offset 2" in ran.stderr


def test_locations_open_from_a_subfolder(audited):
    (audited.folder / "lib").mkdir(exist_ok=True)
    places = [line.split()[-1] for line in audited("findings", "list", cwd=audited.folder / "lib").stdout.splitlines()]
    assert {"../src/db.py:42", "zip.py:9"} <= set(places)


@pytest.mark.slow
def test_the_table_fits_the_terminal_and_shows_hostile_text_as_text(agent):
    title = "Bad \x1b]0;owned\x07\r\n title " + "long words " * 30
    agent.audit(report(title, path="src/db.py", line=42), report("界" * 90, path="lib/zip.py", cwe="CWE-22"))
    for columns in (60, 80, 140):
        screen = agent.on_screen("findings", "list", columns=columns, env={"NO_COLOR": "1"})
        assert max(len(line) + line.count("界") for line in screen.splitlines()) <= columns
        assert "src/db.py:42" in screen and "\\u{1b}" in screen
        assert all(character.isprintable() or character == "\n" for character in screen)
    assert "\x1b[31mhigh\x1b[0m" in agent.on_screen("findings", "list", columns=80)
