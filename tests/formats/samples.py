"""Findings in the shapes that the server answers, with every free text replaceable."""

from hypothesis import strategies as st
from markdown_it import MarkdownIt

from thespider.formats.exporters.packet import render_packet

TEXTS = ("evidence", "impact", "recommendation", "exploit_scenario", "root_cause", "test_suggestion")
PIECES = [
    *(
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        " ",
        "  ",
        "    ",
        "\t",
        "\u00a0",
        "\u2028",
        "\x0b",
        "\x85",
        "\0",
        "\x1b[2K",
    ),
    *("#", "# ", "## ", "### ", "=", "===", "-", "---", "- ", "* ", "+ ", "1. ", "2) ", ">", "> ", "- " * 12, ">" * 25),
    *(
        "`",
        "```",
        "~~~",
        "<!--",
        "<pre>",
        "<script>",
        "<?",
        "<![CDATA[",
        "<div>",
        "</a>",
        "[a]: ",
        "[",
        "'",
        '"',
        "\\",
        "|",
    ),
    *("text", "password = ", "ghp_" + "a1B2" * 9, "-----BEGIN " + "PRIVATE KEY-----", "-----END " + "PRIVATE KEY-----"),
]
hostile = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join)


def report(text="Input reaches the query.", title="SQL injection", path="src/db.py", **changes):
    file = {"path": path, "line": 42, "quote": text, "excerpt": text, "excerpt_line": 41}
    return {
        "id": 702,
        "title": title,
        "severity": "high",
        "confidence": title,
        "model_code": "reviewer",
        "pass_code": "http",
        "categories": [title],
        "cwes": ["CWE-89"],
        "files": [file],
        "rule": None,
        **dict.fromkeys(TEXTS, text),
        **changes,
    }


def finding(text="Input reaches the query.", title="SQL injection", path="src/db.py", **changes):
    return {
        "id": 501,
        "fingerprint": "sha256:ab",
        "canonical_title": title,
        "canonical_severity": "high",
        "status": "new",
        "bucket_code": path,
        "primary_file": path,
        "primary_line": 42,
        "likelihood": 0.8,
        "web_url": "https://spider.example/projects/42/findings?finding=501",
        "profiles_seen": ["security"],
        "notes": text,
        "reports": [report(text, title, path)],
        **changes,
    }


def export(*findings):
    project = {"id": 42, "slug": "shop", "name": "Shop", "mode": "security"}
    return {
        "schemaVersion": 1,
        "exportedAt": "2026-07-22T12:00:00.000Z",
        "project": project,
        "filters": {},
        "mergedFindingsIncluded": False,
        "total": len(findings),
        "findings": list(findings),
    }


def packet(shown, rows=(), redact=False):
    detail = {"finding": shown, "reports": shown["reports"]}
    detail |= {key: list(rows) for key in ("sightings", "history", "fixes", "false_positives")}
    context = {"project": "acme/shop", "project_id": 42, "profile": "security", "server": "https://spider.example"}
    return render_packet(detail, **context, generated_at="2026-07-28T14:03:11Z", redact=redact)


def headings(text, preset="commonmark"):
    """The level 1 and 2 headings at any depth."""
    tokens = MarkdownIt(preset, {"html": True}).parse(text)
    return [
        (token.tag, tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.tag in ("h1", "h2")
    ]
