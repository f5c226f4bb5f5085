"""Reading usage out of transcripts. Only the fields declared here are decoded, and none holds a message."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec

Program = Literal["claude", "codex"]
Row = TypeVar("Row", "_ClaudeRow", "_CodexRow")

# The server refuses a whole batch for one absurd event, and would so hold up its session for good.
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
_YEARS = range(2021, 2100)
MAX_VALUE_LENGTH = 200
_MAX_MODEL_LENGTH = 100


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


class TranscriptUpdate(msgspec.Struct):
    """What a transcript has gained."""

    offset: int  # where to go on from
    events: dict[str, Event] = {}
    folders: dict[str, str] = {}  # by an event's id, where the agent then worked
    refs: set[str] = set()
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


def read_transcript(program: Program, path: Path, offset: int, *, ended: bool) -> TranscriptUpdate:
    """Read what was added since `offset`."""
    return _read_claude(path, offset, ended) if program == "claude" else _read_codex(path, offset)


def read_codex_session(path: Path) -> CodexPayload:
    """Read the first row of a Codex transcript, which describes its session."""
    return next((row.payload for _, _, row in _read_rows(path, 0, _CodexRow) if row), CodexPayload())


def _read_claude(path: Path, offset: int, ended: bool) -> TranscriptUpdate:
    """Make one event of each response. It has a row for each block, and an early row may count part of the output."""
    update = TranscriptUpdate(offset)
    unfinished_id = None
    unfinished_offset = offset
    for start, end, row in _read_rows(path, offset, _ClaudeRow):
        update.offset = end
        if row is None:
            continue
        if row.type == "pr-link" and row.pr_repository and row.pr_number:
            update.refs.add(f"github:{row.pr_repository}#{row.pr_number}"[:MAX_VALUE_LENGTH])
        if row.timestamp:
            update.latest = max(update.latest, _format_instant(row.timestamp))
        message = row.message
        if not (row.type == "assistant" and row.timestamp and message and message.id and message.usage):
            continue
        if message.model == "<synthetic>":  # an error notice
            continue
        event = _build_event(message.id, row.timestamp, message.usage, message.model, row.git_branch, row.version)
        if row.cwd:
            update.folders[message.id] = row.cwd
        first = update.events.setdefault(message.id, event)
        first.usage = max(first.usage, event.usage, key=lambda usage: usage.output_tokens or 0)
        if message.stop_reason:
            unfinished_id = None
        elif first is event:
            unfinished_id = message.id
            unfinished_offset = start
    if unfinished_id and not ended:  # the server keeps the first copy, so it waits for its last row
        del update.events[unfinished_id]
        update.offset = unfinished_offset
    return update


def _read_codex(path: Path, offset: int) -> TranscriptUpdate:
    update = TranscriptUpdate(offset)
    session = read_codex_session(path)
    first_branch = session.git.branch if session.git else None
    folder = None
    for _, end, row in _read_rows(path, offset, _CodexRow):
        update.offset = end
        if row is None:
            continue
        payload = row.payload
        if row.type == "turn_context":
            folder = payload.cwd
        elif row.type == "token_usage_record" and payload.usage and payload.response_id:
            branch = first_branch if folder in (None, session.cwd) else None  # only that of the first folder is known
            tokens = _convert_codex_tokens(payload.usage)
            event = _build_event(payload.response_id, row.timestamp, tokens, payload.model, branch, session.cli_version)
            update.events.setdefault(payload.response_id, event)
            if folder:
                update.folders[payload.response_id] = folder
    return update


def _convert_codex_tokens(usage: _CodexTokens) -> Tokens:
    return Tokens(
        input_tokens=max(0, usage.input_tokens - usage.cache_write_input_tokens - usage.cached_input_tokens),
        output_tokens=usage.output_tokens,
        cache_creation_input_tokens=usage.cache_write_input_tokens,
        cache_read_input_tokens=usage.cached_input_tokens,
    )


def _read_rows(path: Path, offset: int, shape: type[Row]) -> Iterator[tuple[int, int, Row | None]]:
    """Yield each whole line's start and end, and its row if it has that shape."""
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


def _build_event(
    source_id: str, moment: datetime, usage: Tokens, model: str | None, branch: str | None, version: str | None
) -> Event:
    values = {"vcs.ref.head.name": None if branch == "HEAD" else branch, "app.version": version}
    attributes = {name: value[:MAX_VALUE_LENGTH] for name, value in values.items() if value}
    return Event(
        source_id[:MAX_VALUE_LENGTH], _format_instant(moment), usage, model and model[:_MAX_MODEL_LENGTH], attributes
    )


def _format_instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
