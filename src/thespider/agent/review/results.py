"""What the steps of a host agent's review return."""

from typing import Any

import msgspec

from thespider.agent.audit.results import AuditResult


class Handout(msgspec.Struct, frozen=True, kw_only=True):
    """A slice that an agent holds, with one part of its prompt."""

    id: int
    bucket_code: str
    pass_code: str
    at_base: bool
    files: int
    prompt_file: str  # has the whole prompt
    part: int
    parts: int
    prompt: str


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    slice_id: int
    stored: bool  # false if the slice had an answer already, or for a `problem`
    reports: int = 0
    unconfirmed: list[str] = []  # the titles of the reports that quote code which is not there
    problem: str | None = None  # why the slice is still not reviewed


class Progress(msgspec.Struct, frozen=True, kw_only=True):
    """How far the host agent's slices have come."""

    campaign_id: int
    model_code: str
    total: int
    reused: int
    waiting: int  # for an agent to take them
    handed_out: int
    held_here: list[int]  # those of them that were handed out on this machine
    result: AuditResult | None = None  # once the campaign has ended
    retests: list[int] = []  # then: the findings that the agent did not report again, and that may be fixed

    @property
    def ended(self) -> int:
        return self.total - self.waiting - self.handed_out

    def document(self, advice: str, handout: Handout | None, receipt: Receipt | None) -> dict[str, Any]:
        """Describe a step, for `--json` and MCP. The prompt comes last, in case the output is cut."""
        names = (
            "campaign_id",
            "model_code",
            "total",
            "ended",
            "reused",
            "waiting",
            "handed_out",
            "held_here",
            "retests",
        )
        counts = {name: getattr(self, name) for name in names}
        return {"done": self.result is not None, "next": advice, "review": counts, "receipt": receipt, "slice": handout}
