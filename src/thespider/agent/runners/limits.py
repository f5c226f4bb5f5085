"""The failures of a runner that we ended: for time, for too much output, or because it was cancelled."""

from thespider.agent.process import Ending
from thespider.schemas.enums import FailureKind


def limit_failure(ending: Ending, timeout: float) -> tuple[FailureKind, str] | None:
    """Return the failure's kind and message, or None if no limit of ours ended it."""
    failures: dict[Ending, tuple[FailureKind, str]] = {
        "timeout": ("timeout", f"no answer within {timeout:.0f} s; timeout_seconds sets this limit"),
        "cancelled": ("cancelled", "stopped before it had answered"),
        "overflow": ("invalid_output", "it printed more than 64 MiB"),
    }
    return failures.get(ending)
