"""The tools of the `api` runner."""

import json

import pytest

from thespider.agent.runners.llm.api.tools import Tools


@pytest.fixture
def call(bench, tmp_path):
    bench.write({"decoy/secret.txt": "DECOY"}, tmp_path)
    bench.write({".git/config": "DECOY"})
    (bench.folder / "link").symlink_to(tmp_path / "decoy")
    (bench.folder / "link.txt").symlink_to(tmp_path / "decoy/secret.txt")
    tools = Tools(bench.folder, writes=True)
    return lambda tool, **arguments: tools.call(tool, json.dumps(arguments))


def test_they_read_list_and_search_the_folders_own_files(call):
    assert call("read_file", path="./app.py", first_line=2) == "2\trun(query)"
    assert call("read_file", path="app.py", line_count=1) == "1\t@lib/db.py\n[2 lines in all]"
    assert call("list_files") == "app.py\nlib/db.py"
    assert call("list_files", pattern="lib/") == call("list_files", pattern="**/db.py") == "lib/db.py"
    assert call("search", text="RUN(") == "app.py:2: run(query)"
    assert call("search", text="DECOY") == "Nothing matches."


@pytest.mark.parametrize("path", ["../decoy/secret.txt", "link/secret.txt", "link.txt", ".git/config", "a\0b"])
def test_no_path_leads_out(call, tmp_path, path):
    for tool, more in (("read_file", {}), ("write_file", {"content": "x"}), ("delete_file", {})):
        assert call(tool, path=path, **more).startswith("Error: ")
    assert (tmp_path / "decoy/secret.txt").read_text() == "DECOY"


def test_a_wrong_call_is_answered_with_its_fault(call, bench):
    assert "missing required field `path`" in call("read_file")
    assert "no such file" in call("read_file", path="lib")
    assert "occurs 0 times" in call("replace_text", path="app.py", old="absent", new="")
    assert "the tools are" in Tools(bench.folder, writes=False).call("write_file", '{"path": "a", "content": ""}')


def test_a_replacement_keeps_the_files_encoding_and_line_endings(call, bench):
    (bench.folder / "old.c").write_bytes(b"caf\xe9\r\none\r\ntwo\r\n")

    call("replace_text", path="old.c", old="one\ntwo", new="1\n2")

    assert (bench.folder / "old.c").read_bytes() == b"caf\xe9\r\n1\r\n2\r\n"


def test_a_long_result_says_that_it_is_cut(call, bench):
    bench.write({"many.txt": "needle\n" * 500, "wide.txt": "x" * 100_000})

    assert call("search", text="needle").endswith("narrow the pattern]")
    assert call("read_file", path="wide.txt").endswith("ask for less]")
