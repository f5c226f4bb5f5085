"""Semgrep's engine, which cannot be a dependency: its package pins others below what we need."""

from pathlib import Path

from thespider.agent.runners.scanners.base import ScanFailure
from thespider.client.home import cache_folder

VERSION = "1.190.0"  # its command line and output are internal, and change between versions


def find_engine() -> Path:
    program = cache_folder() / f"semgrep-{VERSION}" / "semgrep-core"
    if not program.exists():
        raise ScanFailure("crashed", f"Semgrep's engine is not at {program}")
    return program
