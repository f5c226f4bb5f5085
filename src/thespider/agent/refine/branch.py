"""The branch of fixes. Its objects and its one reference are all that `refine` writes to the user's repository."""

import os
import re
import time
from urllib.parse import quote

import msgspec

from thespider.agent.git.repository import Repository
from thespider.agent.refine.work_tree import Change
from thespider.client.errors import Failure, UsageFailure

PREFIX = "thespider-refine/"
TRAILER = "TheSpider-Finding"
NOT_TESTED = "No tests were run."  # starts a line of such a commit's message
_SOURCE_TRAILER = "TheSpider-Branch"


def source_trailer(source: str) -> str:
    """Return the trailer that names the user's branch, quoted so that a forge finds no mention in it."""
    return f"{_SOURCE_TRAILER}: {quote(source, errors='replace')}"


class FixBranch:
    """A branch of fixes. It exists once it has a commit.

    `thespider-refine/1-fix/login` is the first for `fix/login`.
    """

    def __init__(self, repository: Repository, source: str, head: str, name: str, tip: str) -> None:
        self.repository = repository
        self.source = source  # the user's branch
        self.head = head  # the user's commit
        self.name = name
        self.tip = tip

    @classmethod
    def newest(cls, repository: Repository, source: str, head: str) -> "FixBranch":
        """Return the last one that was made for that branch, or else a new one."""
        # `core.hooksPath` does not turn off the hooks that newer versions of git read from the config.
        hook = repository.ask("config", "--get-regexp", r"^hook\..*\.event$", "reference-transaction")
        if hook:
            raise UsageFailure(f"git would run a program at each commit of a fix; remove this from its config: {hook}")
        for existing in _list_fix_branches(repository):
            if existing.ending not in (source, _flatten(source)):
                continue
            branch = cls(repository, source, head, existing.name, existing.tip)
            if not branch.commits():  # it is merged
                break
            if branch._is_made_for_source():
                if branch.is_in_use():
                    branch.name = _next_name(repository, source)
                return branch
        return cls(repository, source, head, _next_name(repository, source), head)

    def _is_made_for_source(self) -> bool:
        """Return whether it starts with a fix on a commit of the user's branch, and is no other branch's.

        Its name cannot tell: version 0.4.0 named those of `fix/login` and `fix-login` alike, and wrote no trailer.
        """
        first, finding_id = next(iter(self.commits().items()))
        if finding_id is None:
            return False
        log_format = f"--format=%(trailers:key={_SOURCE_TRAILER},unfold)"
        trailer = self.repository.ask("rev-list", "--max-count=1", "--no-commit-header", log_format, first, "--")
        if trailer:
            return trailer.strip() == source_trailer(self.source)
        holders = self.repository.ask("for-each-ref", "--format=%(refname)", "--contains", f"{first}^") or ""
        names = set(re.findall(r"^refs/(?:heads|remotes/[^/]+)/(\S+)$", holders, re.MULTILINE)) - {self.source}
        return _flatten(self.source) not in map(_flatten, names)

    @property
    def has_fixes(self) -> bool:
        return self.tip != self.head

    def exists(self) -> bool:
        return bool(self.repository.commit(f"refs/heads/{self.name}"))

    def start_new(self) -> None:
        """Leave the earlier fixes behind, and become a new branch at the user's commit."""
        self.name = _next_name(self.repository, self.source)
        self.tip = self.head

    def has_untested_fixes(self) -> bool:
        return bool(self.repository.ask("rev-list", "--max-count=1", f"--grep=^{NOT_TESTED}", self._range, "--"))

    def is_behind(self) -> bool:
        """Return whether the user's branch has commits that this one lacks."""
        return self.repository.ask("merge-base", self.head, self.tip) != self.head

    def is_in_use(self) -> bool:
        """Return whether moving it would move what a work tree has checked out."""
        reference = f"refs/heads/{self.name}"
        trees = (self.repository.ask("worktree", "list", "--porcelain") or "").splitlines()
        return f"branch {reference}" in trees or bool(self.repository.ask("symbolic-ref", "--quiet", reference))

    def commits(self) -> dict[str, int | None]:
        """Return the commits that the user's branch lacks, oldest first, each with its finding's id."""
        log_format = f"--format=%H %(trailers:key={TRAILER},valueonly,unfold,separator=%x20)"
        listing = (
            self.repository.ask("rev-list", "--reverse", "--no-commit-header", log_format, self._range, "--") or ""
        )
        matches = re.findall(r"^(\w+) ?(\d{1,18}$)?", listing, re.MULTILINE)
        return {commit: int(number) if number else None for commit, number in matches}

    def last_commit_to(self, path: str) -> str | None:
        return self.repository.ask("rev-list", "--max-count=1", self._range, "--", path)

    def changed_paths(self) -> set[str]:
        base = self.repository.ask("merge-base", self.head, self.tip) or self.head
        return set(map(os.fsdecode, self.repository.names("diff-tree", "-r", "-z", "--name-only", base, self.tip)))

    def commit(self, change: Change, message: str) -> str:
        """Commit the change, and return the new tip.

        `fast-import` needs no index, and neither filters nor signs. It refuses a branch that has moved.
        """
        if self.is_in_use():
            raise Failure(f"{self.name} has been checked out, so it gets no more commits; run `thespider refine` again")
        identity = self.repository.ask("var", "GIT_COMMITTER_IDENT")
        identity = identity or f"TheSpider <thespider@localhost> {int(time.time())} +0000"
        script = [f"commit refs/heads/{self.name}\nmark :1\ncommitter {identity}\n".encode()]
        script += [_data_command(message.encode()), f"from {self.tip}\n".encode()]
        script += [b"D %s\n" % _quote_path(path) for path, edit in change.items() if not edit.after]
        for path, edit in change.items():
            if edit.after:
                script += [
                    b"M %s inline %s\n" % (edit.after.mode, _quote_path(path)),
                    _data_command(edit.after.content),
                ]
        script.append(b"\nget-mark :1\ndone\n")
        self.tip = self.repository.run("fast-import", "--quiet", "--done", stdin=b"".join(script)).decode().strip()
        return self.tip

    def publish(self) -> None:
        """Create the reference of a branch that has only inherited its commits."""
        if not self.exists():
            self.repository.run("update-ref", "--no-deref", f"refs/heads/{self.name}", self.tip, "")

    @property
    def _range(self) -> str:
        return f"{self.head}..{self.tip}"


class _ExistingBranch(msgspec.Struct, frozen=True, order=True):
    number: int
    ending: str  # what follows the number in its name
    name: str
    tip: str


def _list_fix_branches(repository: Repository) -> list[_ExistingBranch]:
    """List the repository's branches of fixes, the highest number first."""
    listing = repository.ask("for-each-ref", "--format=%(refname) %(objectname)", f"refs/heads/{PREFIX}") or ""
    matches = re.findall(rf"^refs/heads/({PREFIX}([1-9]\d{{0,8}})-(\S+)) (\w+)$", listing, re.MULTILINE)
    return sorted(
        (_ExistingBranch(int(number), ending, name, tip) for name, number, ending, tip in matches), reverse=True
    )


def _next_name(repository: Repository, source: str) -> str:
    """Name a new branch, with a number that no like name has. Git cannot have both `1-fix` and `1-fix/login`."""
    taken = [0]
    for existing in _list_fix_branches(repository):
        is_nested = source.startswith(f"{existing.ending}/") or existing.ending.startswith(f"{source}/")
        if is_nested or existing.ending in (source, _flatten(source)):
            taken.append(existing.number)
    return f"{PREFIX}{max(taken) + 1}-{source}"


def _flatten(name: str) -> str:
    return name.replace("/", "-")


def _data_command(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quote_path(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
