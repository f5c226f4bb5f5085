"""Reading usage out of transcripts. Only the fields declared here are decoded, and none holds a message."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec

Program = Literal["claude", "codex"]
Row = TypeVar("Row", "_ClaudeRow", "_CodexRow")

# The server refuses a whole batch for one absurd event, and would so hold up its session for good.
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
_YEARS = range(2021, 2100)


class Tokens(msgspec.Struct):
    """As the ledger counts them: the input is without what was cached."""

    input_tokens: _Count | None = 0
    output_tokens: _Count | None = 0
    cache_creation_input_tokens: _Count | None = 0
    cache_read_input_tokens: _Count | None = 0


class Event(msgspec.Struct, rename="camel", omit_defaults=True):
    source_id: str
    timestamp: str
    usage: Tokens
    model: str | None = None
    attributes: dict[str, str] = {}


@dataclass
class Reading:
    offset: int  # where to go on from
    events: dict[str, Event] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)  # by an event's id, where the agent then worked
    refs: set[str] = field(default_factory=set)
    latest: str = ""  # timestamp


class _Message(msgspec.Struct):
    id: str | None = None
    model: str | None = None
    usage: Tokens | None = None
    stop_reason: str | None = None


class _ClaudeRow(msgspec.Struct, rename="camel"):
    type: str
    timestamp: datetime | None = None
    message: _Message | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    pr_repository: str | None = None
    pr_number: int | None = None


class _CodexTokens(msgspec.Struct):
    input_tokens: _Count = 0
    cached_input_tokens: _Count = 0
    cache_write_input_tokens: _Count = 0
    output_tokens: _Count = 0


class _Git(msgspec.Struct):
    branch: str | None = None


class CodexPayload(msgspec.Struct):
    session_id: str | None = None  # which a subagent's thread shares with its parent
    cwd: str | None = None
    cli_version: str | None = None
    git: _Git | None = None
    response_id: str | None = None
    model: str | None = None
    usage: _CodexTokens | None = None


class _CodexRow(msgspec.Struct):
    type: str
    timestamp: datetime
    payload: CodexPayload


def read_transcript(program: Program, path: Path, offset: int, *, ended: bool) -> Reading:
    """What was added since `offset`."""
    return _read_claude(path, offset, ended) if program == "claude" else _read_codex(path, offset)


def codex_session(path: Path) -> CodexPayload:
    return next((row.payload for _, _, row in _rows(path, 0, _CodexRow) if row), CodexPayload())


def _read_claude(path: Path, offset: int, ended: bool) -> Reading:
    """A response has a row for each block, and an early row may count only part of the output."""
    reading = Reading(offset)
    unfinished: tuple[str, int] | None = None
    for start, end, row in _rows(path, offset, _ClaudeRow):
        reading.offset = end
        if row is None:
            continue
        if row.type == "pr-link" and row.pr_repository and row.pr_number:
            reading.refs.add(f"github:{row.pr_repository}#{row.pr_number}"[:200])
        if row.timestamp:
            reading.latest = max(reading.latest, _instant(row.timestamp))
        message = row.message
        if not (row.type == "assistant" and row.timestamp and message and message.id and message.usage):
            continue
        if message.model == "<synthetic>":  # an error notice
            continue
        event = _event(message.id, row.timestamp, message.usage, message.model, row.git_branch, row.version)
        if row.cwd:
            reading.folders[message.id] = row.cwd
        first = reading.events.setdefault(message.id, event)
        first.usage = max(first.usage, event.usage, key=lambda usage: usage.output_tokens or 0)
        if message.stop_reason:
            unfinished = None
        elif first is event:
            unfinished = message.id, start
    if unfinished and not ended:  # the server keeps the first copy, so it waits for its last row
        del reading.events[unfinished[0]]
        reading.offset = unfinished[1]
    return reading


def _read_codex(path: Path, offset: int) -> Reading:
    reading, session = Reading(offset), codex_session(path)
    branch, folder = session.git.branch if session.git else None, None
    for _, end, row in _rows(path, offset, _CodexRow):
        reading.offset = end
        if row and row.type == "turn_context":
            folder = row.payload.cwd
        if (
            row
            and row.type == "token_usage_record"
            and (used := row.payload.usage)
            and (id_ := row.payload.response_id)
        ):
            written, read = used.cache_write_input_tokens, used.cached_input_tokens
            tokens = Tokens(max(0, used.input_tokens - written - read), used.output_tokens, written, read)
            has_moved = folder not in (None, session.cwd)  # the branch is that of the folder where it began
            event = _event(
                id_, row.timestamp, tokens, row.payload.model, None if has_moved else branch, session.cli_version
            )
            reading.events.setdefault(id_, event)
            if folder:
                reading.folders[id_] = folder
    return reading


def _rows(path: Path, offset: int, shape: type[Row]) -> Iterator[tuple[int, int, Row | None]]:
    """Each whole line's start and end, and its row if it has that shape."""
    decode = msgspec.json.Decoder(shape).decode
    with path.open("rb") as file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):  # still being written
                return
            row = None
            with suppress(msgspec.DecodeError, ValueError, RecursionError):
                # JavaScript writes half of a surrogate pair where it cuts text short, and the decoder refuses that.
                row = decode(line.replace(b"\\ud", b"\\ue"))
            if row and row.timestamp and row.timestamp.year not in _YEARS:
                row = None
            yield offset, offset + len(line), row
            offset += len(line)


def _event(id_: str, at: datetime, usage: Tokens, model: str | None, branch: str | None, version: str | None) -> Event:
    facts = {"vcs.ref.head.name": None if branch == "HEAD" else branch, "app.version": version}
    attributes = {name: value[:200] for name, value in facts.items() if value}
    return Event(id_[:200], _instant(at), usage, model and model[:100], attributes)


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
