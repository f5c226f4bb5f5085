"""Which of a user's agent sessions worked on an issue."""

import asyncio
import re
from contextlib import suppress
from typing import NamedTuple

from thespider.server.db.pool import Db
from thespider.server.github.mappings import Mapped
from thespider.server.github.rest import GitHub, GitHubError
from thespider.server.github.urls import host, web_url
from thespider.server.ledger.work.service import MAX_LINKS

_MAX_BRANCHES_ASKED = 5

_COLUMNS = "id, description, coalesce(context -> 'branches', '[]'), coalesce(context -> 'refs', '[]')"
_CANDIDATES = f"""
(SELECT {_COLUMNS}, true FROM agent_entries WHERE workspace_id = $1 AND user_id = $2 AND session_id = $3
 ORDER BY active_at DESC LIMIT {MAX_LINKS})
UNION ALL
(SELECT {_COLUMNS}, false FROM agent_entries
 WHERE workspace_id = $1 AND user_id = $2 AND session_id IS DISTINCT FROM $3 AND started_at > now() - interval '30 days'
   AND EXISTS (SELECT FROM jsonb_array_elements_text(context -> 'repositories') url WHERE lower(url) = ANY ($4))
 ORDER BY active_at DESC LIMIT {MAX_LINKS})
"""


class AgentSession(NamedTuple):
    id: str
    description: str | None
    branches: list[str]
    refs: list[str]
    was_named: bool


def names_issue(branch: str, number: int) -> bool:
    plain = rf"^{number}\Z|(^|/){number}[-_]|#{number}(?![0-9])"
    with_word = rf"(^|[/_-])(issues?|gh)[-/]?{number}([/_-]|\Z)"
    return re.search(f"{plain}|{with_word}", branch, re.IGNORECASE) is not None


def closes_issue(text: str, number: int) -> bool:
    keyword = r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?)"
    return re.search(rf"{keyword}(:\s*|\s+)#{number}(?![0-9])", text, re.IGNORECASE) is not None


class Candidates:
    """`linked` grows when GitHub is asked about the branches of the others."""

    def __init__(self, sessions: list[AgentSession], repository: str, number: int) -> None:
        self._sessions, self._repository, self._number = sessions, repository, number
        self._branches = {name for each in sessions for name in each.branches if names_issue(name, number)}

    @classmethod
    async def load(cls, db: Db, user_id: str, mapped: Mapped, number: int, session_id: str | None) -> "Candidates":
        urls = [f"{site.lower()}/{mapped.repository}" for site in (web_url(), f"https://{host()}")]
        found = await db.fetch(_CANDIDATES, mapped.workspace_id, user_id, session_id, urls)
        return cls([AgentSession(*each) for each in found], mapped.repository, number)

    def _is_linked(self, session: AgentSession) -> bool:
        refers = f"github:{self._repository}#{self._number}" in map(str.lower, session.refs)
        return session.was_named or refers or not self._branches.isdisjoint(session.branches)

    @property
    def linked(self) -> list[AgentSession]:
        return list(filter(self._is_linked, self._sessions))[:MAX_LINKS]

    async def ask_about_branches(self, github: GitHub) -> None:
        async def ask(branch: str) -> None:
            with suppress(GitHubError):
                for pull in await github.pull_requests(self._repository, branch):
                    texts = pull.title, pull.body or ""
                    if pull.number == self._number or any(closes_issue(text, self._number) for text in texts):
                        self._branches.add(branch)

        undecided = dict.fromkeys(
            name for each in self._sessions if not self._is_linked(each) for name in each.branches
        )
        await asyncio.gather(*map(ask, list(undecided)[:_MAX_BRANCHES_ASKED]))
