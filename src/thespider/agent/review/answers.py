"""Reading the answer that a host agent hands in."""

from typing import Any

from thespider.agent.runners.llm.answers import Unreadable, parse_object
from thespider.client.errors import UsageFailure

MAX_ANSWER_BYTES = 16 << 20


class InvalidAnswer(UsageFailure):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}. Nothing was stored; correct the answer and send it again", "invalid_answer")


def read_answer(content: bytes) -> dict[str, Any]:
    """Parse a file that holds one JSON object, which may be in a Markdown fence."""
    if len(content) > MAX_ANSWER_BYTES:
        raise InvalidAnswer(f"the answer is larger than {MAX_ANSWER_BYTES >> 20} MiB")
    is_utf_16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))  # as Windows PowerShell writes
    try:
        text = content.decode("utf-16" if is_utf_16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidAnswer(f"the answer is not text: {error}") from error
    if not text.strip():
        raise InvalidAnswer("the answer is empty")
    try:
        return parse_object(text)
    except Unreadable as error:
        raise InvalidAnswer(to_the_agent(str(error))) from error


def to_the_agent(fault: str) -> str:
    """Reword a fault that was written about a model, for the model itself."""
    return fault.replace("its answer", "the answer").replace("it did not review", "`reviewed` leaves out")
