"""Whether findings keep their ids through a history, a formatter and moved files.

    python -m bench.identity --releases FOLDER...        # committed in turn
    python -m bench.identity --history REPOSITORY        # its last 100 commits

The reviewer is ruff with noisy rules, so that there are many findings, also on identical lines. Git's diff says which
lines were untouched or only moved. Such a finding is kept if the same id is at the line's new place.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from tests.support.terminal import Terminal
from thespider.client.api import Api
from thespider.client.logins import Logins

RUFF = Path(sys.executable).with_name("ruff")
RULES = "S,BLE,B904,PLR2004,TRY003"
OPTIONS = f"--isolated --no-cache --exit-zero --ignore-noqa --select {RULES} --output-format sarif"
COMMAND = json.dumps(f'{RUFF} check {OPTIONS} "$THESPIDER_SNAPSHOT"')
LINTER = f'[[model]]\ncode = "linter"\nagent = "scanner"\nfiles = ["*.py"]\ncommand = {COMMAND}\n'


def audit(user):
    """Each finding that this commit has: id -> path, line and title."""
    ran = user("run", "--json", "--fail-on=off", expect=None).json
    assert ran["exitCode"] in (0, 4), ran
    login = Logins(user.home / "thespider/auth.toml").read()["local"]
    api, found = Api(login.url, login.token), {}
    query = {"campaignId": ran["campaign"]["id"], "status": "open", "limit": 500}
    while page := api.get(f"/v1/projects/{ran['project']['id']}/findings", query | {"offset": len(found)})["findings"]:
        found |= {one["id"]: (*one["location"].values(), one["canonical_title"]) for one in page}
    return found


def line_map(user):
    """A function from a place before the last commit to its place now; None if the line was changed."""
    renamed, hunks, removed, added = {}, defaultdict(list), defaultdict(list), defaultdict(list)
    diff = user.git("diff", "-M", "-l0", "-U0", "--no-prefix", "HEAD~1", "HEAD", "--", "*.py")
    for section in re.split(r"^diff --git ", diff, flags=re.M)[1:]:
        head, *blocks = re.split(r"^@@ ", section, flags=re.M)
        old, new = head.partition("\n")[0].split(" ", 1)
        renamed[old] = new
        for block in blocks:
            header, *lines = block.split("\n")
            was, were, now, are = (int(n or 1) for n in re.match(r"-(\d+),?(\d*) \+(\d+),?(\d*)", header).groups())
            hunks[old].append((was + (not were), were, are))
            for sign, path, start, seen in (("-", old, was, removed), ("+", new, now, added)):
                for number, text in enumerate((line[1:] for line in lines if line.startswith(sign)), start):
                    seen[text].append((path, number))
    moved = {places[0]: added[text][0] for text, places in removed.items() if len(places) == len(added[text]) == 1}

    def follow(path, line):
        if any(start <= line < start + were for start, were, _ in hunks[path]):
            return moved.get((path, line))
        return renamed.get(path, path), line + sum(are - were for start, were, are in hunks[path] if start <= line)

    return follow


def by_diff(user, before, after):
    """For each finding whose line lives on: whether it kept its id. One that ruff no longer reports counts as lost."""
    follow = line_map(user)
    expected = {id_: place for id_, (path, line, _) in before.items() if (place := follow(path, line))}
    return {id_: after.get(id_, ())[:2] == place for id_, place in expected.items()}


def by_order(before, after):
    """A formatter changes lines, but not the order of a file's findings."""

    def ranks(findings):
        seen, ranked = Counter(), {}
        for id_, (path, _, title) in sorted(findings.items(), key=lambda entry: (entry[1], entry[0])):
            seen[path, title] += 1
            ranked[id_] = path, title, seen[path, title]
        return ranked

    now = ranks(after)
    return {id_: now.get(id_) == rank for id_, rank in ranks(before).items()}


def trees(options, user):
    """Put each version in the folder, in turn."""
    history = ["git", "-C", options.history]
    listing = [*history, "rev-list", "--first-parent", "--reverse", f"--max-count={options.commits + 1}", "HEAD"]
    for version in options.releases or subprocess.check_output(listing, text=True).split():
        for entry in user.folder.iterdir():
            if entry.name not in (".git", ".thespider"):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        if options.releases:
            shutil.copytree(version, user.folder, dirs_exist_ok=True)
        else:
            archive = subprocess.check_output([*history, "archive", version])
            subprocess.run(["tar", "x", "--exclude=.thespider"], input=archive, cwd=user.folder, check=True)
        yield


def measure(options, user):
    user("init")
    config = user.folder / ".thespider/config.toml"
    config.write_text(config.read_text().partition("[[model]]")[0] + LINTER)
    user("trust", "--yes")
    before, results = None, defaultdict(list)

    def step(name):
        nonlocal before
        user.commit()
        after = audit(user)
        if before is not None:
            kept = by_order(before, after) if name == "formatter" else by_diff(user, before, after)
            results[name] += kept.values()
            for id_ in [id_ for id_ in kept if not kept[id_]] if options.verbose else ():
                print(f"  {name}: {id_} {before[id_]} -> {after.get(id_)}")
        before = after

    for _ in trees(options, user):
        step("history")
    style = ("--line-length=60", "--config=format.quote-style='single'", "--config=indent-width=2")
    subprocess.run([RUFF, "format", "-q", "--isolated", "--no-cache", *style], cwd=user.folder, check=False)
    step("formatter")
    for path in sorted(user.folder.rglob("*.py"))[::3]:
        user.write({f"moved/{path.parent.relative_to(user.folder)}/new_{path.name}": b"# Moved.\n" + path.read_bytes()})
        path.unlink()
    step("moved files")
    for name, kept in results.items():
        print(f"{name:<12} {sum(kept):,} of {len(kept):,} kept their id ({sum(kept) / max(len(kept), 1):.2%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--releases", nargs="+", type=Path)
    source.add_argument("--history")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--verbose", action="store_true", help="name each finding that lost its id")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        user = Terminal(Path(scratch, "checkout"), Path(scratch, "home"))
        try:
            measure(options, user)
        finally:
            user("server", "stop")


if __name__ == "__main__":
    main()
