"""The branch of fixes. Its objects and its one reference are all that `refine` writes to the user's repository."""

import os
import re
import time
from dataclasses import dataclass

from thespider.agent.git import Repository
from thespider.agent.refine.work_tree import Change
from thespider.client.errors import Failure, UsageFailure

PREFIX = "thespider-refine/"
TRAILER = "TheSpider-Finding"


@dataclass
class FixBranch:
    """`thespider-refine/1-main` is the first for `main`. It exists once it has a commit."""

    repository: Repository
    source: str  # the user's branch
    head: str  # the user's commit
    number: int
    tip: str

    @classmethod
    def newest(cls, repository: Repository, source: str, head: str) -> "FixBranch":
        """The last one that was made for that branch, or else the first."""
        # `core.hooksPath` does not turn off the hooks that newer versions of git read from the config.
        if hook := repository.ask("config", "--get-regexp", r"^hook\..*\.event$", "reference-transaction"):
            raise UsageFailure(f"git would run a program at each commit of a fix; remove this from its config: {hook}")
        branch = cls(repository, source, head, 1, head)
        listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", f"refs/heads/{PREFIX}") or ""
        pattern = rf"^refs/heads/{PREFIX}([1-9]\d{{0,8}})-{re.escape(source.replace('/', '-'))} (\w+)$"
        if found := [(int(number), tip) for number, tip in re.findall(pattern, listing, re.MULTILINE)]:
            branch.number, branch.tip = max(found)
            if not branch.commits():  # it is merged
                branch.start_afresh()
            elif branch.is_in_use():
                branch.number += 1
        return branch

    @property
    def name(self) -> str:
        return f"{PREFIX}{self.number}-{self.source.replace('/', '-')}"

    @property
    def has_fixes(self) -> bool:
        return self.tip != self.head

    def exists(self) -> bool:
        return bool(self.repository.commit(f"refs/heads/{self.name}"))

    def start_afresh(self) -> None:
        self.number, self.tip = self.number + 1, self.head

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


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
