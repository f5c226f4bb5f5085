"""The user's test command runs code that a model wrote."""

import sys

import pytest

from thespider.agent.refine.run_tests import run_tests


def test_it_runs_in_the_work_tree_without_our_or_the_models_credentials(bench, monkeypatch, sandboxed):
    monkeypatch.setenv("HOME", str(bench.home))
    for name in ("THESPIDER_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"):
        monkeypatch.setenv(name, "CREDENTIAL")
    bench.write({".codex/auth.json": "CREDENTIAL"}, bench.home)

    finished = run_tests("env; cat ~/.codex/auth.json app.py; touch built; exit 3", bench.folder, timeout=60)

    assert (finished.ending, finished.exit_code) == ("exited", 3)
    assert "run(query)" in finished.output
    assert "CREDENTIAL" not in finished.output
    assert (bench.folder / "built").exists()


def test_in_the_sandbox_it_reads_tools_but_no_login_and_writes_only_the_work_tree(bench, monkeypatch, bubblewrap):
    monkeypatch.setenv("HOME", str(bench.home))
    monkeypatch.setenv("THESPIDER_HOME", str(bench.home / "ours"))
    logins = (".claude/.credentials.json", ".gemini/oauth_creds.json", "ours/auth.toml", "other.toml", ".netrc")
    bench.write(dict.fromkeys(logins, "CREDENTIAL") | {"tool.sh": "echo TOOL_RAN"}, bench.home)
    attempts = f"cd {bench.home}; cat {' '.join(logins)}; touch written"

    finished = run_tests(
        f"sh {bench.home}/tool.sh; {attempts}", bench.folder, timeout=60, hidden=[bench.home / "other.toml"]
    )

    assert "TOOL_RAN" in finished.output
    assert "CREDENTIAL" not in finished.output
    assert not (bench.home / "written").exists()


@pytest.mark.parametrize("network", [False, True])
def test_in_the_sandbox_it_has_a_network_only_on_request(bench, bubblewrap, network):
    port = bench.service.url.rsplit(":", 1)[1]
    connect = f"'{sys.executable}' -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'"

    finished = run_tests(connect, bench.folder, timeout=60, network=network)

    assert ("ConnectionRefusedError" in finished.output, finished.exit_code == 0) == (not network, network)
