"""People's text reads in a report as they wrote it."""

import html
import re

import pytest

from tests.support.ledger import log
from tests.support.reporting import new_template, output, preview
from thespider.server.reports.rendering.liquid.engine import render
from thespider.server.reports.rendering.markdown_html import to_html

STARTERS = ["daily", "weekly", "monthly"]
PLAIN = [
    "a<b",
    'user\'s "name"',
    "R&D &lt; &#39; &amp;",
    "x<y z> <script>alert(1)</script> <!-- c --> <?php",
    'x<a title="<" >',
    "https://e.example/?a=1&b=2",
]


def shown(markdown):
    return html.unescape(re.sub("<[^>]*>", "", to_html(markdown, public=False))).strip()


def printed(source, value):
    return render(source, {"x": value}, escaping=True).finish()


@pytest.mark.parametrize("text", PLAIN)
@pytest.mark.parametrize("used", ["", "| markdown", "| inline_markdown", "| inline_markdown: true"])
@pytest.mark.parametrize("place", ["{}", "- {}", "`{}`", "```\n{}\n```", "    {}", "> - ``{}``"])
def test_text_is_escaped_once_wherever_it_stands(place, used, text):
    assert shown(printed(place.format(f"{{{{ x {used} }}}}"), text)) == text


@pytest.mark.parametrize(
    "text", ["2*3*4", "2**8 or 2**16", "a/__init__.py, __main__", "src/**/*.py", "https://e.example/a*b*c/__init__.py"]
)
@pytest.mark.parametrize("used", ["markdown", "inline_markdown"])
@pytest.mark.parametrize("place", ["- {}", "`{}`"])
def test_sums_and_file_names_are_no_emphasis(place, used, text):
    assert shown(printed(place.format(f"{{{{ x | {used} }}}}"), text)) == text


@pytest.mark.parametrize("text", ["*a b*", "_a b_", "**a b**", "__a b__", "**a** b", "***a*** *b*"])
def test_emphasis_stays(text):
    assert shown(printed("{{ x | inline_markdown }}", text)) == "a b"


def test_a_backslash_does_not_undo_an_escape():
    assert shown(printed("{{ x }}", r"C:\<dir> it\'s")) == r"C:\<dir> it\'s"


@pytest.mark.parametrize("text", ["# a", "> a", "- a", "+ a", "12. a", "1) a", "```a", "~~~", "[x] a"])
def test_inline_markdown_starts_no_block(text):
    assert to_html(printed("- {{ x | inline_markdown }}", text), public=False) == (
        f"<ul>\n<li>{html.escape(text)}</li>\n</ul>\n"
    )


def test_a_users_own_template_escapes_nothing_twice_either(author, workspace, project):
    log(workspace.owner, project, entryDate="2026-06-01", description="`a<b` <i>", note="```\nuser's\n```")
    template = new_template(author, "{{ entries[0].description }}\n\n{{ entries[0].note }}")
    assert output(preview(workspace.owner, workspace, template)) == "`a<b` &lt;i&gt;\n\n```\nuser's\n```"


@pytest.mark.parametrize("starter", STARTERS)
def test_a_starter_renders_an_entrys_markdown_and_its_own_is_plain_to_read(server, workspace, project, starter):
    server.sql("UPDATE projects SET name = 'R&D''s *lab*' WHERE id = %s", project.id)
    description = "**Fix** `user's <T> &lt;` at a<b, [PR](https://a.example) ![b](https://b.example/b.png)"
    log(workspace.owner, project, entryDate="2026-06-01", description=description)
    markdown = output(preview(workspace.owner, workspace, starter, name="Ann's", note="> It's `a<b` & more"))
    assert re.findall(r"&#?\w+;", markdown) == ["&lt;"]
    page = to_html(markdown, public=True)
    assert "<strong>Fix</strong> <code>user's &lt;T&gt; &amp;lt;</code> at a&lt;b" in page
    assert '<a href="https://a.example"' in page
    assert "<img" not in page
    assert "R&amp;D's *lab*" in page
    assert "<blockquote>\n<p>It's <code>a&lt;b</code> &amp; more</p>" in page


def test_an_entrys_note_keeps_its_lines_and_stays_within_its_entry(workspace, project):
    log(workspace.owner, project, entryDate="2026-06-01", note="Did:\r\n\r\n- x<y\r\n- two\r\n\r\n```\r\na<b")
    log(workspace.owner, project, entryDate="2026-06-01", description="**Next**")
    page = to_html(output(preview(workspace.owner, workspace)), public=False)
    assert "<li>x&lt;y</li>\n<li>two</li>\n</ul>\n<pre><code>a&lt;b\n</code></pre>\n</blockquote>" in page
    assert "<li><strong>Next</strong>" in page


@pytest.mark.parametrize("starter", STARTERS)
def test_an_issues_title_makes_no_link_and_secrets_are_masked_when_shared(server, workspace, project, starter):
    links = "[a](https://a.example) ![b](https://b.example/b.png) <https://c.example> www.d.example e@e.example"
    secrets = (
        "postgres://app:Zq8vLm3xRt7w@db.internal/app !ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6" + "(//d.example)"
    )
    entry = log(workspace.owner, project, entryDate="2026-06-01", description=f"{links} `c[0]` {secrets}")
    server.sql("INSERT INTO github_entries VALUES (%s, %s, 'acme/app', 1)", entry["id"], workspace.id)
    log(workspace.owner, project, entryDate="2026-06-01", description=secrets.removesuffix("(//d.example)"))
    page = to_html(output(preview(workspace.owner, workspace, starter)), public=True)
    assert f"{html.escape(links)} <code>c[0]</code>" in page
    assert [part for part in ("<a", "<img", "Zq8vLm3xRt7w", "aB3dE6") if part in page] == []
