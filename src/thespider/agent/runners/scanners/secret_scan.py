"""The secret scan of every text file: of all that masking would hide, what is likely a real credential."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.rule_catalog import cite, load_rules, place_in_notebook
from thespider.agent.runners.scanners.secret_scan_filters import is_documentation, rule_for
from thespider.agent.source.anchors import Outline
from thespider.agent.source.languages import file_suffix
from thespider.formats.secrets.search import find_secrets
from thespider.schemas.enums import Profile
from thespider.schemas.reports import Report

_ALLOWED = re.compile(r"gitleaks:allow|pragma: allowlist secret|noqa:[\w ,]{0,60}S10[567]")


class SecretScan:
    def version(self) -> str:
        return "secrets"

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security"

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        scan = Scan(rules=sorted(load_rules("secrets")))
        for path in paths:
            if review.stop.is_set():
                raise ScanFailure("cancelled", "stopped before it had finished")
            if time.monotonic() > deadline:
                raise ScanFailure("timeout", "the secret scan ran out of time; timeout_seconds sets this limit")
            scan.reports += _scan_file(review.snapshot / path, path, in_test=path in review.test_code)
        return scan


def _scan_file(file: Path, path: str, *, in_test: bool) -> list[Report]:
    if file_suffix(path) != "ipynb":
        return list(_scan_text(path, file.read_text("utf-8-sig", "replace"), in_test=in_test))
    outline = Outline(path, file.read_bytes())
    reports = list(_scan_text(path, "\n".join(outline.lines), in_test=in_test))
    for report in reports:
        place_in_notebook(report, outline)
    return reports


def _scan_text(path: str, text: str, *, in_test: bool) -> Iterator[Report]:
    likely = []
    for secret in find_secrets(text):
        if rule := rule_for(secret, text, path, in_test=in_test):
            likely.append((secret, rule))
    if not likely:
        return
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    triple_quotes = [match.start() for match in re.finditer('"""', text)] if path.endswith(".py") else []
    reported_rows = set()
    for secret, rule in likely:
        position = text.rfind(secret.name, 0, secret.start) if rule == "private-key" else secret.start
        row = bisect_right(starts, position) - 1
        if row in reported_rows:
            continue
        reported_rows.add(row)
        citation = cite(path, row + 1, lines[row], position - starts[row])
        allowed = _ALLOWED.search(lines[row])
        report = load_rules("secrets")[rule].report(rule, citation, "", allowed[0] if allowed else None)
        report.title = report.title.format(name=secret.name)
        report.evidence = f"Anyone who can read the repository or its history can read this value: {citation.quote}"
        in_docstring = bisect_right(triple_quotes, position) % 2 == 1
        if rule not in ("provider-token", "private-key") and (in_docstring or is_documentation(path)):
            report.severity = "low"
        yield report
