"""Another scanner, plugged in as a shell line that prints SARIF."""

import json
import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from thespider.agent.process import CERTIFICATES, PROXIES, Finished, environment, scratch_folder
from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.programs import run_scanner
from thespider.formats.importers.read import parse_json
from thespider.formats.importers.sarif import Notification, notifications, read_sarif, rule_ids
from thespider.formats.importers.values import InvalidFile
from thespider.schemas.enums import Profile

# Files that a scanner would take as its own settings, or run.
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.(?!env)[^/]*|\.semgrep/.*|(?:eslint|biome|oxlint)\.[^/]*|(?:trivy|zizmor|semgrep|sgconfig)\.ya?ml"
    r"|(?:ruff|pyproject|gitleaks)\.toml|setup\.cfg|tox\.ini)$"
)
_NOT_STARTED = 126  # and above: the shell could not run it, or a signal ended it


class SarifCommand:
    def __init__(self, line: str, variables: Sequence[str], files: Sequence[str]) -> None:
        self._line = line
        self._variables = (*PROXIES, *CERTIFICATES, *variables)
        self._named = {pattern.rpartition("/")[2] for pattern in files}

    def version(self) -> str:
        """Return a new text each time, so that no result is reused: its rules can change unseen."""
        return secrets.token_hex(16)

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        """Take any file, but one that could be its settings only if `files` spells out the name."""
        return not _SETTINGS.search(path) or path.rpartition("/")[2] in self._named

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        """Run the command on a copy of only the slice's files, so it finds none of the checkout's settings."""
        with scratch_folder() as scratch:
            code = scratch / "code"
            empty = scratch / "empty"
            listing = scratch / "files.json"
            for path in paths:
                (code / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(review.snapshot / path, code / path)
            empty.mkdir()
            listing.write_text(json.dumps(paths))
            variables = {"THESPIDER_SNAPSHOT": str(code), "THESPIDER_FILES": str(listing), "THESPIDER_TASK": "review"}
            env = environment(self._variables) | variables
            finished = run_scanner(["/bin/sh", "-c", self._line], review, deadline, empty, env)
        try:
            scan = _read_log(finished, code, paths)
        except InvalidFile as error:
            message = f"its output is no SARIF log: {error}; {finished.complaint}"
            raise ScanFailure("invalid_output", message, finished.output) from error
        if not 0 <= finished.exit_code < _NOT_STARTED:
            scan.failure = scan.failure or finished.complaint
        return scan


def _read_log(finished: Finished, code: Path, paths: list[str]) -> Scan:
    log = parse_json(finished.stdout)
    if not log.get("runs"):
        raise InvalidFile("it has no runs")
    imported = read_sarif(log, str(code), has_file=lambda path: path in paths)
    scan = Scan(rules=rule_ids(log), reports=imported.reports, failure=imported.failure)
    for report in scan.reports:
        for citation in report.files:
            citation.path = citation.path.removeprefix(f"../{code.name}/")
    for run in log["runs"]:
        for note in notifications(run, str(code)):
            if note.level in ("warning", "error"):
                cause = note.message.partition("\n")[0]
                scan.unread |= dict.fromkeys(_named_paths(note, code, paths), cause)
    return scan


def _named_paths(note: Notification, code: Path, paths: list[str]) -> set[str]:
    """Return those of the paths that the notification is about. Semgrep names the file only in the message."""
    named = {word.removeprefix(f"{code}/").removeprefix("./") for word in re.split(r"[\s:'\"`]+", note.message)}
    named |= {path for path in paths if " " in path and path in note.message}
    return {*note.paths, *named} & set(paths)
