"""The branch of fixes. Its objects and its one reference are all that `refine` writes to the user's repository."""

import os
import re
import time
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from thespider.agent.git.repository import Repository
from thespider.agent.refine.work_tree import Change
from thespider.client.errors import Failure, UsageFailure

PREFIX = "thespider-refine/"
TRAILER = "TheSpider-Finding"
NOT_TESTED = "No tests were run."  # starts a line of such a commit's message
_SOURCE_TRAILER = "TheSpider-Branch"


def source_trailer(source: str) -> str:
    """Quoted, so that a forge finds no mention or reference in it."""
    return f"{_SOURCE_TRAILER}: {quote(source, errors='replace')}"


@dataclass
class FixBranch:
    """`thespider-refine/1-fix/login` is the first for `fix/login`. It exists once it has a commit."""

    repository: Repository
    source: str  # the user's branch
    head: str  # the user's commit
    name: str
    tip: str

    @classmethod
    def newest(cls, repository: Repository, source: str, head: str) -> "FixBranch":
        """The last one that was made for that branch, or else a new one."""
        # `core.hooksPath` does not turn off the hooks that newer versions of git read from the config.
        if hook := repository.ask("config", "--get-regexp", r"^hook\..*\.event$", "reference-transaction"):
            raise UsageFailure(f"git would run a program at each commit of a fix; remove this from its config: {hook}")
        for known in _fix_branches(repository):
            if known.ending not in (source, _flattened(source)):
                continue
            branch = cls(repository, source, head, known.name, known.tip)
            if not branch.commits():  # it is merged
                break
            if branch._is_made_for_source():
                if branch.is_in_use():
                    branch.name = _next_name(repository, source)
                return branch
        return cls(repository, source, head, _next_name(repository, source), head)

    def _is_made_for_source(self) -> bool:
        """Whether it starts with a fix on a commit of the user's branch, and is no other branch's.

        Its name cannot tell: version 0.4.0 named those of `fix/login` and `fix-login` alike, and wrote no trailer.
        """
        first, finding_id = next(iter(self.commits().items()))
        if finding_id is None:
            return False
        shape = f"--format=%(trailers:key={_SOURCE_TRAILER},unfold)"
        if trailer := self.repository.ask("rev-list", "--max-count=1", "--no-commit-header", shape, first, "--"):
            return trailer.strip() == source_trailer(self.source)
        holders = self.repository.ask("for-each-ref", "--format=%(refname)", "--contains", f"{first}^") or ""
        names = set(re.findall(r"^refs/(?:heads|remotes/[^/]+)/(\S+)$", holders, re.MULTILINE)) - {self.source}
        return _flattened(self.source) not in map(_flattened, names)

    @property
    def has_fixes(self) -> bool:
        return self.tip != self.head

    def exists(self) -> bool:
        return bool(self.repository.commit(f"refs/heads/{self.name}"))

    def start_afresh(self) -> None:
        self.name, self.tip = _next_name(self.repository, self.source), self.head

    def has_untested_fixes(self) -> bool:
        return bool(self.repository.ask("rev-list", "--max-count=1", f"--grep=^{NOT_TESTED}", self._range, "--"))

    def is_behind(self) -> bool:
        """Whether the user's branch has commits that this one lacks."""
        return self.repository.ask("merge-base", self.head, self.tip) != self.head

    def is_in_use(self) -> bool:
        """Whether moving it would move what a work tree has checked out."""
        reference = f"refs/heads/{self.name}"
        trees = (self.repository.ask("worktree", "list", "--porcelain") or "").splitlines()
        return f"branch {reference}" in trees or bool(self.repository.ask("symbolic-ref", "--quiet", reference))

    def commits(self) -> dict[str, int | None]:
        """Those that the user's branch lacks, oldest first, each with the finding that it says it fixes."""
        shape = f"--format=%H %(trailers:key={TRAILER},valueonly,unfold,separator=%x20)"
        listing = self.repository.ask("rev-list", "--reverse", "--no-commit-header", shape, self._range, "--") or ""
        found = re.findall(r"^(\w+) ?(\d{1,18}$)?", listing, re.MULTILINE)
        return {commit: int(number) if number else None for commit, number in found}

    def last_commit_to(self, path: str) -> str | None:
        return self.repository.ask("rev-list", "--max-count=1", self._range, "--", path)

    def changed_paths(self) -> set[str]:
        base = self.repository.ask("merge-base", self.head, self.tip) or self.head
        return set(map(os.fsdecode, self.repository.names("diff-tree", "-r", "-z", "--name-only", base, self.tip)))

    def commit(self, change: Change, message: str) -> str:
        """`fast-import` needs no index, and neither filters nor signs. It refuses a branch that has moved."""
        if self.is_in_use():
            raise Failure(f"{self.name} has been checked out, so it gets no more commits; run `thespider refine` again")
        identity = self.repository.ask("var", "GIT_COMMITTER_IDENT")
        identity = identity or f"TheSpider <thespider@localhost> {int(time.time())} +0000"
        script = [f"commit refs/heads/{self.name}\nmark :1\ncommitter {identity}\n".encode()]
        script += [_data(message.encode()), f"from {self.tip}\n".encode()]
        script += [b"D %s\n" % _quoted(path) for path, edit in change.items() if not edit.after]
        for path, (_, after) in change.items():
            if after:
                script += [b"M %s inline %s\n" % (after.mode, _quoted(path)), _data(after.content)]
        script.append(b"\nget-mark :1\ndone\n")
        self.tip = self.repository.run("fast-import", "--quiet", "--done", stdin=b"".join(script)).decode().strip()
        return self.tip

    def publish(self) -> None:
        """Give the reference to one that has only inherited its commits."""
        if not self.exists():
            self.repository.run("update-ref", "--no-deref", f"refs/heads/{self.name}", self.tip, "")

    @property
    def _range(self) -> str:
        return f"{self.head}..{self.tip}"


class _Known(NamedTuple):
    number: int
    ending: str
    name: str
    tip: str


def _fix_branches(repository: Repository) -> list[_Known]:
    """The highest number first."""
    listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", f"refs/heads/{PREFIX}") or ""
    found = re.findall(rf"^refs/heads/({PREFIX}([1-9]\d{{0,8}})-(\S+)) (\w+)$", listing, re.MULTILINE)
    return sorted((_Known(int(number), ending, name, tip) for name, number, ending, tip in found), reverse=True)


def _next_name(repository: Repository, source: str) -> str:
    """With a number that no like name has. Git cannot have both `1-fix` and `1-fix/login`."""
    taken = [0]
    for known in _fix_branches(repository):
        is_nested = source.startswith(f"{known.ending}/") or known.ending.startswith(f"{source}/")
        if is_nested or known.ending in (source, _flattened(source)):
            taken.append(known.number)
    return f"{PREFIX}{max(taken) + 1}-{source}"


def _flattened(name: str) -> str:
    return name.replace("/", "-")


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
