"""osv-scanner, for dependencies with known vulnerabilities."""

import os
from collections.abc import Sequence
from pathlib import Path

from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.external import (
    DEPENDENCY_FILES,
    ExternalProgram,
    is_requirements_file,
    write_copy,
)
from thespider.formats.importers.osv_scanner import read_osv_scanner
from thespider.formats.importers.read import parse_json
from thespider.formats.importers.values import InvalidFile
from thespider.schemas.claims import EVERY_RULE
from thespider.schemas.enums import Profile

_DATABASE = "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY"
_FILES = DEPENDENCY_FILES | {"pdm.lock", "renv.lock", "buildscript-gradle.lockfile", "stack.yaml.lock"}
# Resolving asks the registries that a manifest names, and call analysis builds the code.
_FLAGS = ("--no-resolve", "--no-call-analysis=go", "--no-call-analysis=rust", "--format=json", "--verbosity=error")
_FINISHED = (0, 1)  # exit codes: it found nothing, or something
_NO_PACKAGES = 128
_UNREADABLE = "could not extract"


class OsvScanner:
    def __init__(self, variables: Sequence[str]) -> None:
        self._program = ExternalProgram("osv-scanner", "https://google.github.io/osv-scanner", (_DATABASE, *variables))

    def version(self) -> str:
        return self._program.version()

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security" and (path.rpartition("/")[2] in _FILES or is_requirements_file(path))

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        scan = Scan(rules=[EVERY_RULE])
        with scratch_folder() as scratch:
            (scratch / "settings.toml").touch()
            # By number, since it splits an argument at commas and colons.
            copies = {f"{number}/{_standard_name(path)}": path for number, path in enumerate(paths)}
            for name, path in copies.items():
                write_copy(scratch / "code", name, (review.snapshot / path).read_bytes())
            self._scan_copies(scratch, copies, review, deadline, scan)
        return scan

    def _scan_copies(self, scratch: Path, copies: dict[str, str], review: Review, deadline: float, scan: Scan) -> None:
        """Add the results to `scan`. A file that it cannot parse stops it, so then each is tried alone."""
        arguments = ["scan", "source", *_FLAGS, "--config=../settings.toml"]
        arguments += [f"--lockfile=../code/{name}" for name in copies]
        if os.environ.get(_DATABASE):
            arguments.append("--offline")
        finished = self._program.run(arguments, scratch, review, deadline)
        if _UNREADABLE.encode() in finished.stderr:
            for name, path in copies.items():
                if len(copies) > 1:
                    self._scan_copies(scratch, {name: path}, review, deadline, scan)
                else:
                    scan.unread[path] = finished.last_words
            return
        if finished.exit_code == _NO_PACKAGES:
            return
        if finished.exit_code not in _FINISHED:
            raise ScanFailure("crashed", f"osv-scanner failed with {finished.complaint}")
        try:
            log = read_osv_scanner(parse_json(finished.stdout), str(scratch / "code"), has_file=copies.__contains__)
        except InvalidFile as error:
            raise ScanFailure("invalid_output", f"osv-scanner's output cannot be read: {error}") from error
        for report in log.reports:
            for citation in report.files:
                citation.path = copies.get(citation.path, citation.path)
        scan.reports += log.reports


def _standard_name(path: str) -> str:
    return "requirements.txt" if is_requirements_file(path) else path.rpartition("/")[2]
