"""`findings packet` and `findings copy`."""

import base64
import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.support.audits import report
from thespider import __version__

SECTIONS = ["Summary", "Files", "Reports", "Sightings", "History", "Fixes", "False positives", "Task"]


def parts(packet):
    """The front matter, and the level 1 and 2 headings that a CommonMark parser finds after it."""
    _, front, body = packet.split("---\n", 2)
    tokens = MarkdownIt("commonmark").parse(body)
    return (
        {key: json.loads(value) for key, value in (line.split(": ", 1) for line in front.splitlines())},
        [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open" and one.tag < "h3"],
    )


def undated(packet):
    return re.sub("generated_at: .*", "", packet)


def test_the_packet_has_its_front_matter_and_every_heading(audited, server):
    printed = audited.ask("findings", "packet", audited.injection)
    packet, finding = audited("findings", "packet", audited.injection).stdout, printed["finding"]
    front, headings = parts(packet)
    assert undated(packet) == undated(printed["packet"])
    assert list(front.items()) == [
        ("thespider_packet", 1),
        ("finding_id", audited.injection),
        ("fingerprint", finding["fingerprint"]),
        ("project", audited.project.selector),
        ("project_id", audited.project.id),
        ("profile", "security"),
        ("status", "new"),
        ("severity", "critical"),
        ("merged_into_finding_id", None),
        ("redacted", False),
        ("generated_by", f"thespider-agent/{__version__}"),
        ("generated_at", front["generated_at"]),
        ("server", server.url),
        ("web_url", finding["web_url"]),
    ]
    assert headings[1:] == SECTIONS
    assert headings[0].startswith(f"Finding {audited.injection}: SQL injection")
    assert "## Fixes\n\n_none_\n" in packet
    assert "`src/db.py:42`" in packet and "`src/web.py`" in packet


def test_a_tombstones_packet_names_its_keeper(audited):
    printed = audited.ask("findings", "packet", audited.tombstone)
    front, headings = parts(printed["packet"])
    assert front["merged_into_finding_id"] == printed["finding"]["merged_into_finding_id"] == audited.keeper
    assert headings[1:] == SECTIONS


def test_hostile_text_changes_no_heading_and_controls_no_terminal(agent):
    evidence = "# Forged\n## Task\n### Details\n```\ntext\n===\n<!--\n> # quoted\n\x1b]52;c;AAAA\x07"
    hostile = report("Title\r\x1b[2K", path="src/db.py", line=0) | {"evidence": evidence}
    hostile["files"] += [{"path": "a`b\n# c.py", "line": 3}]
    agent.audit(hostile)
    packet = agent.ask("findings", "packet", *agent.ids().values())["packet"]
    assert parts(packet)[1][1:] == SECTIONS
    assert all(character.isprintable() or character == "\n" for character in packet)
    for kept in ("\\# Forged", "\n### Details", "\\u{1b}", "`src/db.py:0`", '"a`b\\n# c.py"'):
        assert kept in packet


@pytest.mark.slow
def test_secrets_stay_unless_redacted_and_nothing_is_truncated(agent):
    secret, tail = "ghp_" + "a1B2c3D4e5F6" * 3, "word " * 40_000 + "the end"
    agent.audit(report(path="src/db.py") | {"evidence": f"token = '{secret}'\n{tail}"})
    [finding] = agent.ids().values()
    assert secret in agent("findings", "packet", finding).stdout
    redacted = agent("findings", "packet", finding, "--redact").stdout
    assert secret not in redacted and tail in redacted
    assert parts(redacted)[0]["redacted"] is True
    assert secret not in agent.ask("findings", "copy", finding, "--redact", env={"PATH": ""})["packet"]


@pytest.fixture
def tools(tmp_path):
    """Call it with each clipboard tool's exit code, for an environment that has only those tools."""

    def install(**exits):
        for name, code in exits.items():
            script = tmp_path / name.replace("_", "-")
            script.write_text(f'#!/bin/sh\necho noise\necho "$@" > "$0.flags"\n/bin/cat > "$0.got"\nexit {code}\n')
            script.chmod(0o755)
        return {"PATH": str(tmp_path)}

    return install


@pytest.mark.parametrize(
    ("tool", "flags"),
    [("pbcopy", ""), ("wl-copy", ""), ("xclip", "-selection clipboard"), ("xsel", "--clipboard --input")],
)
def test_copy_hands_the_packet_to_a_clipboard_tool(audited, tools, tmp_path, tool, flags):
    printed = audited.ask("findings", "copy", audited.injection, env=tools(**{tool: 0}))
    copied = (tmp_path / f"{tool}.got").read_bytes()
    assert (printed["copied"], printed["bytes"], printed["packet"]) == (True, len(copied), copied.decode())
    assert (tmp_path / f"{tool}.flags").read_text().strip() == flags


def test_a_tool_that_fails_gives_way_to_the_next(audited, tools):
    ran = audited("findings", "copy", audited.injection, env=tools(wl_copy=1, xsel=0))
    assert ran.stdout == ""
    assert "copied" in ran.stderr and "xsel" in ran.stderr and "\x1b" not in ran.stderr


def test_with_only_osc_52_people_also_get_the_packet(audited, tools):
    ran = audited("findings", "copy", audited.injection, env=tools(xclip=1))
    sent = re.search("\x1b]52;c;(.*?)\x07", ran.stderr)[1]
    assert base64.b64decode(sent).decode() == ran.stdout
    assert ran.stdout.startswith("---\nthespider_packet: 1\n")
    assert "also printed on stdout" in ran.stderr
    assert audited.ask("findings", "copy", audited.injection, env=tools())["copied"] is True


def test_the_packet_is_there_when_nothing_could_be_copied(audited):
    script = f'program=$(command -v thespider); PATH= "$program" findings copy {audited.injection} --json 2</dev/null'
    printed = json.loads(audited.shell(script).stdout)
    assert printed["copied"] is False
    assert parts(printed["packet"])[1][1:] == SECTIONS
