"""Trivy, for misconfigured infrastructure and for dependencies with known vulnerabilities."""

import re
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import yaml

from thespider.agent.process import Finished, scratch_folder
from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.external import DEPENDENCY_FILES, ExternalProgram, write_copy
from thespider.agent.source.paths import split_path
from thespider.formats.importers.read import parse_json
from thespider.formats.importers.sarif import read_sarif
from thespider.formats.importers.values import InvalidFile
from thespider.schemas.claims import EVERY_RULE
from thespider.schemas.enums import Profile
from thespider.schemas.reports import Report

_VARIABLES = ("TRIVY_CACHE_DIR", "TRIVY_DB_REPOSITORY", "TRIVY_SKIP_DB_UPDATE")
# `--offline-scan` keeps it from the registries that a manifest names.
_FLAGS = ("--format=sarif", "--offline-scan", "--skip-version-check", "--disable-telemetry", "--no-progress")
_CONFIGURATION = (
    "--scanners=misconfig",
    "--skip-check-update",
    "--misconfig-scanners=dockerfile,terraform,kubernetes,cloudformation",
)
_DEPENDENCIES = ("--scanners=vuln",)

_TERRAFORM = (".tf", ".tfvars")
_YAML = (".yaml", ".yml")
_DOCKERFILE = re.compile(r"(?:^|[/.])(?:Docker|Container)file(?:\.(?!dockerignore)[^/.]+)?$")
_KUBERNETES_KEYS = (b"apiVersion", b"kind", b"metadata")
_IGNORE_COMMENT = re.compile(rb"(?i)(?:trivy|tfsec):(?=ignore|exp|ws)")
_MODULE_BLOCK = re.compile(rb"\bmodule\b(?!\.)")
_PARSE_ERROR = re.compile(r"\t(?:WARN|ERROR)\t.{0,60}?(?:[Pp]ars(?:e|ing)|[Dd]ecode)\b.*")
_UNPARSED = "it does not parse"

_database = threading.Lock()  # one process at a time may download or open it


class Trivy:
    def __init__(self, variables: Sequence[str]) -> None:
        self._program = ExternalProgram("trivy", "https://trivy.dev", (*_VARIABLES, *variables))

    def version(self) -> str:
        return self._program.version()

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security" and (_lists_dependencies(path) or _is_configuration(path, read))

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        """Scan each kind of file by itself. Only dependencies need the database, which may be out of reach."""
        scan = Scan(rules=[EVERY_RULE])
        if configuration := [path for path in paths if not _lists_dependencies(path)]:
            self._scan_files(_CONFIGURATION, configuration, review, deadline, scan)
        for path in configuration:
            if path.endswith(_YAML) and not _is_yaml((review.snapshot / path).read_bytes()):
                scan.unread[path] = _UNPARSED  # Trivy passes over it in silence
        if dependencies := [path for path in paths if _lists_dependencies(path)]:
            with _database:
                self._scan_files(_DEPENDENCIES, dependencies, review, deadline, scan)
        return scan

    def _scan_files(self, flags: Sequence[str], paths: list[str], review: Review, deadline: float, scan: Scan) -> None:
        with scratch_folder() as scratch:
            code = scratch / "code"
            for path, content in _read_with_context(review, paths).items():
                write_copy(code, path, _disarm(path, content))
            finished = self._program.run(["fs", *flags, *_FLAGS, str(code)], scratch, review, deadline)
        if finished.exit_code:
            scan.unread |= dict.fromkeys(paths, finished.complaint)
            return
        own_paths = set(paths)
        scan.reports += [report for report in _read_reports(finished, code) if report.files[0].path in own_paths]
        for error in _PARSE_ERROR.findall(finished.stderr.decode(errors="replace")):
            for path in paths:
                if f'"{path}"' in error or f" {path}:" in error:
                    scan.unread[path] = _UNPARSED


def _lists_dependencies(path: str) -> bool:
    return split_path(path)[1] in DEPENDENCY_FILES


def _is_configuration(path: str, read: ReadFile) -> bool:
    if path.endswith(_TERRAFORM) or _DOCKERFILE.search(path):
        return True
    if not path.endswith((*_YAML, ".json")):
        return False
    content = read()
    is_manifest = all(key in content for key in _KUBERNETES_KEYS) and b"{{" not in content  # not Helm's template
    return is_manifest or (b"Resources" in content and b"AWS::" in content)


def _is_yaml(content: bytes) -> bool:
    try:
        deque(yaml.parse(content, yaml.SafeLoader), maxlen=0)
    except yaml.YAMLError:
        return False
    return True


def _read_with_context(review: Review, paths: list[str]) -> dict[str, bytes]:
    """Read the files, and the rest of each Terraform module among them, which has their variables."""
    contents = {path: (review.snapshot / path).read_bytes() for path in paths}
    modules = {split_path(path)[0] for path in paths if path.endswith(_TERRAFORM)}
    if modules and review.tree:
        for path in review.tree.files:
            if path.endswith(_TERRAFORM) and split_path(path)[0] in modules:
                contents.setdefault(path, review.tree.read(path))
    return contents


def _disarm(path: str, content: bytes) -> bytes:
    """Respell what Trivy would obey: its ignore comments, and `module` blocks, whose sources it downloads."""
    content = _IGNORE_COMMENT.sub(b"comment ", content)
    return _MODULE_BLOCK.sub(b"output", content) if path.endswith(".tf") else content


def _read_reports(finished: Finished, code: Path) -> list[Report]:
    try:
        reports = read_sarif(parse_json(finished.stdout), str(code)).reports
    except (InvalidFile, KeyError) as error:
        raise ScanFailure("invalid_output", f"Trivy's output cannot be read: {error}") from error
    return [report for report in reports if report.files]
