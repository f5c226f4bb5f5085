from datetime import date

import pytest

from thespider.server.github.agent_sessions import closes_issue, names_issue
from thespider.server.github.command_parser import parse_arguments
from thespider.server.github.urls import api_url, repository_of

TODAY = date(2026, 6, 10)


@pytest.mark.parametrize(
    ("text", "minutes", "day"),
    [
        ("90", 90, "2026-06-10"),
        ("  1H  30M\n", 90, "2026-06-10"),
        ("1h 30m Yesterday", 90, "2026-06-09"),
        ("1.5h\u3000昨日", 90, "2026-06-09"),
        ("1:30 yesterday", 90, "2026-06-09"),
        ("30 min", 30, "2026-06-10"),
        ("1 h 30 min 6/1", 90, "2026-06-01"),
        ("2h 今日", 120, "2026-06-10"),
        ("2h 2025-12-31", 120, "2025-12-31"),
        ("2h 6/10", 120, "2026-06-10"),
        ("2h 6/11", 120, "2025-06-11"),
        ("2h 12月1日", 120, "2025-12-01"),
        ("2h 2/29", 120, "2024-02-29"),
    ],
)
def test_arguments_are_a_duration_and_perhaps_a_date(text, minutes, day):
    assert parse_arguments(text, TODAY) == (minutes, date.fromisoformat(day))


def test_a_leap_day_is_looked_for_eight_years_back():
    assert parse_arguments("1h 2/29", date(2104, 2, 28))[1] == date(2096, 2, 29)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "duration is missing"),
        ("yesterday", "not a duration"),
        ("30m 30m", "not a date"),
        ("2h 0026-06-01", "year in full"),
        ("0m", "between 1 minute"),
        ("2h 2026-06-11", "in the future"),
        ("2h 2026-02-30", "not a date"),
        ("2h 13/1", "not a date"),
        ("2h 30", "not a date"),
        ("2h today please", "too many words"),
    ],
)
def test_other_arguments_are_refused_with_the_reason(text, reason):
    with pytest.raises(ValueError, match=reason):
        parse_arguments(text, TODAY)


def test_a_branch_names_an_issue_only_in_the_usual_ways():
    naming = ["12", "12-fix", "12_fix", "fix/12-a", "fix/12_a", "a#12", "a#12b", "issue12", "a/Issues/12", "a_GH-12_b"]
    others = ["123", "112-a", "fix/12", "fix-12-a", "a#123", "tissue-12", "issue-123", "issue_12", "gh12x", "v1.12-a"]
    assert [branch for branch in naming + others if names_issue(branch, 12)] == naming


def test_a_closing_keyword_must_stand_right_before_the_number():
    closing = ["Fixes #12", "closed: #12.", "a\nRESOLVE #12", "fix #12, fix #13"]
    others = ["Fixes #123", "see #12", "prefixes #12", "fixes #11 and #12", "fixes other/repo#12"]
    assert [text for text in closing + others if closes_issue(text, 12)] == closing


def test_only_remotes_of_the_configured_github_name_a_repository(monkeypatch):
    for name in ("URL", "API_URL", "ISSUER"):
        monkeypatch.delenv(f"THESPIDER_GITHUB_{name}", raising=False)
    ours = ["git@github.com:Acme/Pay.git", "ssh://git@github.com/acme/pay", "https://u:p@www.github.com/acme/pay.git"]
    others = [
        "https://gitlab.com/acme/pay",
        "https://github.com.example/acme/pay",
        "/srv/pay",
        "https://github.com/acme",
    ]
    assert [repository_of(remote) for remote in ours + others] == ["acme/pay"] * 3 + [None] * 4
    monkeypatch.setenv("THESPIDER_GITHUB_URL", "https://git.example.com/")
    assert [repository_of("git@git.example.com:acme/pay"), repository_of(ours[0])] == ["acme/pay", None]
    assert api_url() == "https://git.example.com/api/v3"
