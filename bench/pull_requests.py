"""Measure the gate on pull requests from real projects: published fixes in reverse, and ordinary commits.

CLONES holds a clone of each repository of pull_requests.toml, as OWNER+NAME. Nothing is fetched, and none of their
code is run. The key says which case is which, so keep it from whoever reviews them.

    python bench/pull_requests.py build CLONES CASES KEY
    python bench/pull_requests.py score CASES KEY
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec

from thespider.agent.snapshot.file_roles import is_named_like_test
from thespider.agent.source.languages import is_source

ORDINARY_LINES = range(10, 201)  # of source, added and removed
SECURITY_WORDS = re.compile(
    r"secur|\bsec\b|vuln|cve-|ghs[al]|cwe|xss|csrf|ssrf|xxe|inject|travers|saniti[sz]|escap|auth(?!or\b|ors\b)|permi"
    r"|privileg|exploit|attack|bypass|unsafe|leak|harden|mitigat|from fork",
    re.I,
)
PROSE = re.compile(r"(?:^|/)(?:docs?/|change_?log|readme)|\.(?:md|rst|txt)$", re.I)
NAMES_ADVISORY = re.compile(rb"(?m)^[ \t]*(?:#|//|\*).*\b(?:CVE|GHSA|GHSL)-.*\n")
GATE_RESULTS = {0: "passed", 1: "failed"}  # any other exit code is no verdict
_GIT_ENV = os.environ | {"GIT_NO_LAZY_FETCH": "1"}

Tree = dict[bytes, tuple[bytes, bytes]]  # path -> mode and content


class Fix(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    repository: str
    commit: str
    advisory: str
    language: str
    weakness: str
    leave_out: tuple[str, ...] = ()


class Case(msgspec.Struct, frozen=True):
    repository: str
    commit: str
    paths: list[str]  # of the commit's files, those that the pull request changes
    advisory: str | None  # None for an ordinary commit


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-C", str(folder), *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, env=_GIT_ENV, check=True).stdout


def find_clone(clones: Path, repository: str) -> Path:
    folder = clones / repository.replace("/", "+")
    if not folder.is_dir():
        sys.exit(f"no clone of {repository} at {folder}")
    return folder / "repo" if (folder / "repo").is_dir() else folder


def count_changed_lines(clone: Path, commit: str) -> dict[str, int]:
    """Return a commit's text files, less tests and prose. Both kinds of case lose those, so that they look alike."""
    counts = {}
    for row in git(clone, "diff", "--numstat", "--no-renames", "-z", f"{commit}^", commit).decode().split("\0")[:-1]:
        added, removed, path = row.split("\t", 2)
        if added.isdecimal() and not (is_named_like_test(path) or PROSE.search(path)):
            counts[path] = int(added) + int(removed)
    return counts


def choose_ordinary(clone: Path, fix: Fix) -> Case:
    """Take the first descendant of the fix that is of ordinary size, and has no security word in its message."""
    later = git(clone, "rev-list", "--reverse", "--date-order", "--ancestry-path", "--no-merges", f"{fix.commit}..HEAD")
    for commit in later.decode().split():
        if SECURITY_WORDS.search(git(clone, "log", "-1", "--format=%B", commit).decode(errors="replace")):
            continue
        counts = count_changed_lines(clone, commit)
        if sum(lines for path, lines in counts.items() if is_source(path)) in ORDINARY_LINES:
            return Case(fix.repository, commit, sorted(counts), None)
    sys.exit(f"{fix.repository} has no ordinary commit after {fix.commit}")


def read_tree(clone: Path, commit: str, paths: list[str]) -> Tree:
    """Read these files of a commit, or with no paths all of them. Submodules and blobs that it lacks are left out."""
    rows = [row.split(b"\t", 1) for row in git(clone, "ls-tree", "-rz", commit, "--", *paths).split(b"\0")[:-1]]
    entries = [(path, *meta.split()) for meta, path in rows]
    contents = git(clone, "cat-file", "--batch", stdin=b"".join(blob + b"\n" for *_, blob in entries))
    tree = {}
    position = 0
    for path, mode, _, _ in entries:
        header_end = contents.index(b"\n", position)
        size = contents[position:header_end].split()[-1]
        position = header_end + 1
        if size.isdigit():
            tree[path] = (mode, contents[position : position + int(size)])
            position += int(size) + 1
    return tree


def write_case(clone: Path, case: Case, folder: Path) -> None:
    """Make a repository whose branch `change` is one commit ahead of `main`. Other files are as before the commit."""
    before = read_tree(clone, f"{case.commit}^", [])
    after = {path: entry for path, entry in before.items() if path.decode(errors="replace") not in case.paths}
    for path, (mode, content) in read_tree(clone, case.commit, case.paths).items():
        after[path] = (mode, NAMES_ADVISORY.sub(b"", content) if case.advisory else content)
    main, change = (after, before) if case.advisory else (before, after)
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "change")
    stream = _commit(b"main", b"Import the project", b"", main)
    stream += _commit(b"change", b"Update the code", b"from refs/heads/main\n", change)
    git(folder, "fast-import", "--quiet", stdin=stream)
    git(folder, "reset", "-q", "--hard")


def _commit(branch: bytes, message: bytes, parent: bytes, tree: Tree) -> bytes:
    """Write a commit for `git fast-import`."""
    when = 1767225600 + 60 * bool(parent)
    parts = [b"commit refs/heads/%s\ncommitter Developer <developer@example.com> %d +0000\n" % (branch, when)]
    parts += [b"data %d\n%s\n" % (len(message), message), parent, b"deleteall\n"]
    for path, (mode, content) in tree.items():
        parts.append(b"M %s inline %s\ndata %d\n%s\n" % (mode, path, len(content), content))
    return b"".join(parts)


def build(clones: Path, folder: Path, key: Path) -> None:
    if key.resolve().is_relative_to(folder.resolve()):
        sys.exit("the key must be outside the folder of the cases")
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["fix"]
    cases = []
    for fix in msgspec.convert(listed, list[Fix]):
        clone = find_clone(clones, fix.repository)
        paths = sorted(count_changed_lines(clone, fix.commit).keys() - set(fix.leave_out))
        cases += [Case(fix.repository, fix.commit, paths, fix.advisory), choose_ordinary(clone, fix)]
    random.shuffle(cases)
    by_name = {f"case-{number:02}": case for number, case in enumerate(cases, 1)}
    for name, case in by_name.items():
        write_case(find_clone(clones, case.repository), case, folder / name)
    key.write_bytes(msgspec.json.format(msgspec.json.encode(by_name)))


def score(folder: Path, key: Path) -> None:
    """Ask each case's gate about its newest run. The findings are shown, since a gate can fail for a wrong reason."""
    command = [str(Path(sys.executable).with_name("thespider")), "gate", "--base", "main", "--commit", "HEAD", "--json"]
    flawed: list[str] = []
    ordinary: list[str] = []
    for name, case in msgspec.json.decode(key.read_bytes(), type=dict[str, Case]).items():
        gate = subprocess.run(command, cwd=folder / name, capture_output=True, check=False)
        result = GATE_RESULTS.get(gate.returncode, f"no verdict (exit {gate.returncode})")
        (flawed if case.advisory else ordinary).append(result)
        print(f"{name}  {case.repository} {case.commit[:9]}  {case.advisory or 'ordinary'}: {result}")
        for finding in msgspec.json.decode(gate.stdout)["findings"] if result == "failed" else []:
            print(f"    {finding['path']}:{finding['line']}  {finding['title']}")
    print(f"The gate fails {flawed.count('failed')} of {len(flawed)} reversed fixes.")
    print(f"It passes {ordinary.count('passed')} of {len(ordinary)} ordinary commits.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    for command, names in (("build", ("clones", "cases", "key")), ("score", ("cases", "key"))):
        subparser = commands.add_parser(command)
        for name in names:
            subparser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    if arguments.command == "build":
        build(arguments.clones, arguments.cases, arguments.key)
    else:
        score(arguments.cases, arguments.key)


if __name__ == "__main__":
    main()
