"""The packet."""

import json
import unicodedata

import pytest
from hypothesis import example, given
from markdown_it import MarkdownIt

from tests.formats.samples import finding, headings, hostile, packet, report
from tests.support.damage import seeded
from thespider.formats.secrets.masking import mask

SECTIONS = ["Summary", "Files", "Reports", "Sightings", "History", "Fixes", "False positives", "Task"]


def body(document):
    return document.split("\n---\n", 1)[1]


@pytest.mark.slow
@seeded
@given(text=hostile, title=hostile, path=hostile)
@example(text="", title="", path="-----END KEY----------BEGIN " + "PRIVATE KEY-----")
@example(text="a\n- ", title="#", path="`")
@example(text="> a\n> ===\n1. ## b", title="", path="\n# a")
@example(text="\n".join("  " * depth + "- a" for depth in range(15)), title="a", path="a")
def test_no_text_changes_the_headings_or_reaches_the_terminal(text, title, path):
    row = dict.fromkeys(("branch", "decider", "notes", "reason", "description"), text) | {"commits": [title]}
    plain, redacted = (packet(finding(text, title, path), [row], redact) for redact in (False, True))
    for document in (plain, redacted, mask(plain)):
        for preset in ("commonmark", "default"):
            (level, first), *rest = headings(body(document), preset)
            assert (level, first[:12]) == ("h1", "Finding 501:")
            assert rest == [("h2", section) for section in SECTIONS]
        assert {c for c in document if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")} == {"\n"}


def test_the_front_matter_has_its_keys_in_order_as_json():
    lines = packet(finding(fingerprint='a"\n---')).split("\n")
    front = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in lines[1:15])}
    assert lines[0] == lines[15] == "---"
    assert " ".join(front) == (
        "thespider_packet finding_id fingerprint project project_id profile status severity merged_into_finding_id "
        "redacted generated_by generated_at server web_url"
    )
    assert (front["fingerprint"], front["merged_into_finding_id"], front["redacted"]) == ('a"\n---', None, False)


def test_only_lines_that_could_change_the_headings_are_escaped():
    text = "## Forged\n### Details\n```py\nx = a < b\n===\n- item\n#hashtag"
    assert "\\## Forged\n### Details\n\\```py\nx = a < b\n\\===\n- item\n#hashtag" in packet(finding(text))


def test_an_empty_section_says_none():
    document = packet(finding(reports=[]))
    assert all(f"## {section}\n\n_none_\n" in document for section in SECTIONS[1:-1])


@pytest.mark.parametrize(
    ("path", "line", "shown"),
    [("a.py", None, "a.py"), ("a.py", 0, "a.py:0"), ("`a``.py", 1, "`a``.py:1"), ("a\nb.py", 1, '"a\\nb.py":1')],
)
def test_a_citation_is_one_code_span(path, line, shown):
    shown_finding = finding(
        primary_file=path, primary_line=line, reports=[report(files=[{"path": path, "line": line}])]
    )
    tokens = MarkdownIt().parse(body(packet(shown_finding)))
    assert [child.content for token in tokens for child in token.children or []].count(shown) == 3


def test_a_control_character_in_the_title_or_a_cell_is_spelled_out():
    document = packet(finding(title="a\x1b]52;c"), [{"notes": "b\r|c"}])
    assert "# Finding 501: a\\u{1b}]52;c\n" in document
    assert "| b\\u{d}\\|c |" in document


def test_secrets_stay_unless_redaction_is_asked_for():
    shown = finding('password = "tr0ub4dor"', title="tr0ub4dor is committed")
    assert "tr0ub4dor" in packet(shown)
    redacted = packet(shown, [{"notes": "rotated tr0ub4dor"}], redact=True)
    assert "tr0ub4dor" not in redacted
    assert "\nredacted: true\n" in redacted


def test_a_merged_finding_points_to_its_keeper():
    assert "findings packet 77`" in packet(finding(merged_into_finding_id=77))
