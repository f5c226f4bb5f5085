"""The messages that one open page is sent, for as long as its session may see them."""

import asyncio
from collections.abc import AsyncGenerator

from thespider.server.caller import Caller, authenticate
from thespider.server.db.notifications import next_notification
from thespider.server.db.pool import DATABASE_AWAY
from thespider.server.db.rows import fetch_value
from thespider.server.services import Services

_RECHECK_SECONDS = 5
_GATHER_SECONDS = 0.25  # an audit changes entries a hundred times a second
_BACKLOG = 1000


async def follow_messages(services: Services, caller: Caller, session_secret: str) -> AsyncGenerator[list[str], None]:
    """Yield the messages for the caller in batches, until the session ends or live updates are switched off.

    An empty batch comes as soon as the subscription stands, and every few seconds while nothing happens.
    Access is checked again before each delivery, and equal messages that gathered are sent once.
    """
    topics = _list_topics(caller)
    while topics:
        subscribed = topics
        with services.notifications.subscribe(*subscribed, backlog=_BACKLOG) as queue:
            yield []
            while topics == subscribed:
                first = await next_notification(queue, _RECHECK_SECONDS)
                # Shielded, so that a client which hangs up cannot leave a connection in mid-transaction.
                topics = await asyncio.shield(_recheck_topics(services, session_secret))
                if not first or not topics:
                    yield []
                    continue
                lost_topics = subscribed - topics
                yield [message for message in _drain(first, queue) if not _is_about(message, lost_topics)]
                if topics == subscribed:
                    await asyncio.sleep(_GATHER_SECONDS)


def _list_topics(caller: Caller) -> set[str]:
    workspace_topics = {f"workspace:{workspace_id}" for workspace_id in caller.workspaces}
    return workspace_topics | {f"user:{caller.user_id}"}


async def _recheck_topics(services: Services, session_secret: str) -> set[str]:
    """Return the session's topics now. None are left once it has ended or the switch is off."""
    try:
        async with services.database.transaction() as db:
            caller = await authenticate(db, session_secret)
            if caller is None:
                return set()
            is_switched_on = await fetch_value(db, bool, "SELECT realtime_enabled FROM instance")
            return _list_topics(caller) if is_switched_on else set()
    except DATABASE_AWAY:
        return set()


def _drain(first: str, queue: asyncio.Queue[str]) -> list[str]:
    """Return the first message and those that wait behind it, each once."""
    messages = [first]
    while not queue.empty():
        messages.append(queue.get_nowait())
    return list(dict.fromkeys(messages))


def _is_about(message: str, topics: set[str]) -> bool:
    subject_ids = [topic.partition(":")[2] for topic in topics]
    return any(subject_id in message for subject_id in subject_ids)
