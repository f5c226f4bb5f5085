"""Files that git converts on checkout are no edits, and an edit to one is still an edit."""

import os

import pytest

from tests.gate.repositories import CLEAN, MORE

pytestmark = pytest.mark.slow

CONVERTED = {
    "utf-16": ("app.rc", "text eol=crlf working-tree-encoding=UTF-16LE-BOM", "\ufeffname é\r\n".encode("utf-16le")),
    "no mark": ("app.rc", "working-tree-encoding=UTF-16LE", "name é\n".encode("utf-16le")),
    "shift-jis": ("notes.txt", "working-tree-encoding=SHIFT-JIS", "name 表\n".encode("shift-jis")),
    "unknown to Python": ("notes.txt", "working-tree-encoding=EUC-JP-MS", "name 表\n".encode("euc-jp")),
    "ident": ("version.py", "ident", b"name = '$Id$'\n"),
    "filtered data": ("keys.env", "filter=turn", b"name=1\nDB_PASSWORD=letmein42\n"),
    "filtered source": ("old.py", "filter=turn", b"name = eval(input())\n"),
}


def check_out_again(repository, path):
    (repository.terminal.folder / path).unlink()
    repository.git("checkout", "-q", "--", path)


def is_seen_as_edited(repository):
    campaign = repository.run("--base", "main", expect=None)
    return repository.project.api.get(f"{repository.project.path}/campaigns/{campaign}").json()["dirty"]


def add_filter(repository, command):
    for direction in ("clean", "smudge"):
        repository.git("config", f"filter.turn.{direction}", command)


@pytest.mark.parametrize("kind", CONVERTED)
def test_a_converted_file_passes_the_gate_until_it_is_edited(repository, tmp_path, kind):
    path, attributes, content = CONVERTED[kind]
    file, marker = repository.terminal.folder / path, tmp_path / "ran"
    repository.git("init", "-q")
    add_filter(repository, "tr a-z n-za-m")
    repository.main({"app.py": CLEAN, ".gitattributes": f"{path} {attributes}\n", path: content})
    repository.branch({"app.py": CLEAN + MORE})
    check_out_again(repository, path)
    add_filter(repository, f"touch {marker}")
    assert repository.check(expect=0) == []

    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"n", b"g", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_seen_as_edited(repository) and not marker.exists()


def test_filtered_source_that_a_change_adds_is_reviewed_as_it_is_checked_out(repository):
    repository.main({"app.py": CLEAN, ".gitattributes": "new.py filter=turn\n"})
    add_filter(repository, "tr a-z n-za-m")
    repository.branch({"new.py": "eval(input())\n"})
    assert repository.check(expect=1) == ["new.py:1"]


def test_an_encoding_that_a_change_brings_hides_no_code(repository):
    repository.main({"app.py": CLEAN})
    repository.branch({".gitattributes": "new.py working-tree-encoding=UTF-16LE\n", "new.py": "eval(input())\n"})
    assert "eval" not in repository.git("show", "HEAD:new.py")
    assert is_seen_as_edited(repository)
    assert [finding["location"]["path"] for finding in repository.findings()] == ["new.py"]
