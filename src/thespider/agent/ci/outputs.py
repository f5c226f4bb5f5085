"""Where the gate's answer goes, besides the command's own output."""

from pathlib import Path

import msgspec


class Outputs(msgspec.Struct, frozen=True, kw_only=True):
    sarif: Path | None
    code_quality: Path | None
    publish: bool  # to the CI system that runs us
    comment: bool
