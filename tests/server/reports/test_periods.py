from datetime import date

import pytest

from thespider.server.reports.languages import choose_locale, name_sort_key
from thespider.server.reports.periods import resolve_preset


@pytest.mark.parametrize(
    ("preset", "label"),
    [
        ("today", "2026-03-01"),
        ("yesterday", "2026-02-28"),
        ("last_7_days", "2026-02-23 – 2026-03-01"),
        ("last_30_days", "2026-01-31 – 2026-03-01"),
        ("this_week", "2026-02-23 – 2026-03-01"),
        ("last_week", "2026-02-16 – 2026-02-22"),
        ("this_month", "2026-03"),
        ("last_month", "2026-02"),
    ],
)
def test_presets_resolve_on_a_sunday_that_starts_a_month(preset, label):
    assert resolve_preset(preset, date(2026, 3, 1)).label == label


def test_the_locale_is_the_most_wanted_of_the_two():
    headers = [None, "ja-JP,en;q=0.8", "fr, ja;q=0.5, en;q=0.9", "de,ja;q=0.1", "ja;q=0", "jam"]
    assert [choose_locale(header) for header in headers] == ["en", "ja", "en", "ja", "en", "en"]


def test_names_sort_as_in_a_dictionary():
    assert sorted(["Zoo", "éclair", "Apple", "(no project)", "apple"], key=name_sort_key) == [
        *("(no project)", "apple", "Apple", "éclair", "Zoo")
    ]
