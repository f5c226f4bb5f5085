"""Finding which of a user's agent sessions worked on an issue."""

import asyncio
import re
from contextlib import suppress

import msgspec

from thespider.server.db.pool import Db
from thespider.server.db.rows import fetch_all
from thespider.server.github.queries import MappingRow
from thespider.server.github.rest import GitHub, GitHubError
from thespider.server.github.urls import host, web_url
from thespider.server.ledger.work.service import MAX_LINKS

_MAX_BRANCH_LOOKUPS = 5

_COLUMNS = """id, description, coalesce(context -> 'branches', '[]') AS branches,
              coalesce(context -> 'refs', '[]') AS refs"""
_CANDIDATES = f"""
(SELECT {_COLUMNS}, true AS was_named FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND session_id = $3
 ORDER BY active_at DESC LIMIT {MAX_LINKS})
UNION ALL
(SELECT {_COLUMNS}, false FROM agent_entries
 WHERE workspace_id = $1 AND user_id = $2 AND session_id IS DISTINCT FROM $3 AND started_at > now() - interval '30 days'
   AND EXISTS (SELECT FROM jsonb_array_elements_text(context -> 'repositories') url WHERE lower(url) = ANY ($4))
 ORDER BY active_at DESC LIMIT {MAX_LINKS})
"""


class AgentSession(msgspec.Struct, frozen=True):
    id: str
    description: str | None
    branches: list[str]
    refs: list[str]
    was_named: bool  # the request gave its session id


def names_issue(branch: str, number: int) -> bool:
    plain = rf"^{number}\Z|(^|/){number}[-_]|#{number}(?![0-9])"
    with_word = rf"(^|[/_-])(issues?|gh)[-/]?{number}([/_-]|\Z)"
    return re.search(f"{plain}|{with_word}", branch, re.IGNORECASE) is not None


def closes_issue(text: str, number: int) -> bool:
    keyword = r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?)"
    return re.search(rf"{keyword}(:\s*|\s+)#{number}(?![0-9])", text, re.IGNORECASE) is not None


class SessionMatcher:
    """Picks the sessions that belong to an issue, from a user's recent sessions in its repository."""

    def __init__(self, sessions: list[AgentSession], repository: str, number: int) -> None:
        self._sessions = sessions
        self._repository = repository
        self._number = number
        self._issue_branches: set[str] = set()
        for session in sessions:
            self._issue_branches.update(branch for branch in session.branches if names_issue(branch, number))

    @classmethod
    async def load(
        cls, db: Db, user_id: str, mapping: MappingRow, number: int, session_id: str | None
    ) -> "SessionMatcher":
        urls = [f"{site.lower()}/{mapping.repository}" for site in (web_url(), f"https://{host()}")]
        sessions = await fetch_all(db, AgentSession, _CANDIDATES, mapping.workspace_id, user_id, session_id, urls)
        return cls(sessions, mapping.repository, number)

    @property
    def linked(self) -> list[AgentSession]:
        return [session for session in self._sessions if self._is_linked(session)][:MAX_LINKS]

    def _is_linked(self, session: AgentSession) -> bool:
        refers_to_issue = f"github:{self._repository}#{self._number}" in map(str.lower, session.refs)
        return session.was_named or refers_to_issue or not self._issue_branches.isdisjoint(session.branches)

    async def check_pull_requests(self, github: GitHub) -> None:
        """Also link the sessions whose branch has a pull request that is the issue, or closes it."""
        branches = []
        for session in self._sessions:
            if not self._is_linked(session):
                branches += session.branches
        distinct = list(dict.fromkeys(branches))
        await asyncio.gather(*(self._check_branch(github, branch) for branch in distinct[:_MAX_BRANCH_LOOKUPS]))

    async def _check_branch(self, github: GitHub, branch: str) -> None:
        with suppress(GitHubError):
            for pull in await github.list_pull_requests(self._repository, branch):
                closes = closes_issue(pull.title, self._number) or closes_issue(pull.body or "", self._number)
                if closes or pull.number == self._number:
                    self._issue_branches.add(branch)
