"""The ways in which a command ends."""

from enum import IntEnum


class Exit(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    BAD_ARGUMENTS = 2
    TIMEOUT = 3
    DEGRADED = 4
    USAGE = 5
    OPERATIONAL = 6
    INTERRUPTED = 7


class Failure(Exception):
    """An operational error, with a message that names the cause."""

    kind = "operational"
    exit = Exit.OPERATIONAL
    retry_after: int | None = None  # the seconds that the server asked us to wait

    def __init__(self, message: str, code: str | None = None, http_status: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.http_status = http_status


class UsageFailure(Failure):
    """The user has to change the command or a file."""

    kind = "usage"
    exit = Exit.USAGE


class Unreachable(Failure):
    """The server or its database is away. Asking again later may work."""


class Interrupted(KeyboardInterrupt):
    """SIGINT or SIGTERM, raised in the main thread."""
