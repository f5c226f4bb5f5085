"""Asking for one JSON object between two random marker lines, and finding it in what comes back."""

import json
import re
import secrets
from typing import Any, NoReturn

import msgspec

from thespider.schemas.text import storable

_PLACEHOLDER = "(your JSON object)"
_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)


class Unreadable(ValueError):
    """The output holds no answer. It is repairable if all of one may be there, in the wrong form."""

    def __init__(self, message: str, *, repairable: bool = False) -> None:
        super().__init__(message)
        self.repairable = repairable


class Markers(msgspec.Struct, frozen=True):
    """The two lines around an answer.

    They are random for each attempt, so that no file of the checkout can hold a ready-made answer.
    """

    begin: str
    end: str

    @classmethod
    def generate(cls) -> "Markers":
        nonce = secrets.token_hex(8)
        return cls(f"THESPIDER-BEGIN-{nonce}", f"THESPIDER-END-{nonce}")

    def answer_format(self, schema: dict[str, Any], *, marked: bool = True) -> str:
        """Return the prompt's section that says how to answer."""
        shape = f"# Answer format\n\nYour answer is one JSON object with this JSON Schema:\n\n{json.dumps(schema)}\n\n"
        if not marked:
            return shape + "Your answer is that object alone, with no text around it."
        return shape + (
            "End your last message with it, between these two marker lines. Nothing outside them is read.\n\n"
            f"{self.begin}\n{_PLACEHOLDER}\n{self.end}\n"
        )

    def read_answer(self, text: str, *, bare: bool = False) -> dict[str, Any]:
        """Parse the last complete block, not counting the prompt's own. With `bare`, also a text that is all JSON."""
        blocks = []
        start = None
        # A marker that a JSON string quotes is followed by the rest of that string, so it does not end its line.
        for marker in re.finditer(rf"({self.begin}|{self.end})[ \t\r`*]*$", text, re.MULTILINE):
            if marker[1] == self.begin:
                start = marker.end()
            elif start is not None:
                blocks.append(text[start : marker.start()].strip())
                start = None
        answers = [block for block in blocks if block != _PLACEHOLDER]
        if answers:
            return parse_object(answers[-1])
        if start is not None:
            raise Unreadable("its answer was cut short before the end marker")
        if blocks:
            raise Unreadable("it echoed the prompt instead of answering")
        if not text.strip():
            raise Unreadable("it printed nothing")
        if bare and text.lstrip().startswith(("{", "```")):
            return parse_object(text)
        raise Unreadable("it printed no answer between the markers", repairable=True)


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def parse_object(text: str) -> dict[str, Any]:
    fenced = _FENCED.fullmatch(text.strip())
    try:
        answer = storable(json.loads(fenced[1] if fenced else text, strict=False, parse_constant=_reject_constant))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"its answer is not valid JSON: {error}", repairable=True) from error
    if not isinstance(answer, dict):
        raise Unreadable("its answer is not a JSON object", repairable=True)
    return answer
