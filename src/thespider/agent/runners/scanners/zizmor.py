"""zizmor, for GitHub workflows and actions."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from thespider.agent.process import scratch_folder
from thespider.agent.runners.base import ReadFile, Review
from thespider.agent.runners.scanners.base import Scan, ScanFailure
from thespider.agent.runners.scanners.programs import installed_program, installed_version, run_scanner
from thespider.agent.runners.scanners.rule_catalog import Weakness, cite, load_rules, mark_decision
from thespider.formats.importers.values import as_severity
from thespider.schemas.enums import SEVERITIES, Profile, Severity
from thespider.schemas.reports import Report

_FLAGS = (
    "--offline", "--no-config", "--no-ignores", "--strict-collection",
    "--format=json-v1", "--no-exit-codes", "--no-progress", "--color=never", "--quiet",
)  # fmt: skip
_WORKFLOW = re.compile(r"(?:^|/)\.github/workflows/[^/]+\.ya?ml$")
_ACTION = re.compile(r"(?:^|/)action\.ya?ml$")
_GITHUBS_OWN = re.compile(r"""uses: *["']?(?:actions|github)/""")
_TRIGGERS = re.compile(r"""(?m)^["']?on["']?[ \t]*:.*(?:\n(?:[ \t#\]}-].*)?$)*""")
# Anyone can cause these events, and the workflow then has the repository's secrets.
_OPEN_TRIGGER = re.compile(
    r"\b(?:pull_request_(?:target|review\w*)|issues|issue_comment|discussion\w*|workflow_run|fork|watch|gollum)\b"
)
# A merged pull request brings such text to a workflow that only maintainers start.
_OUTSIDERS_TEXT = re.compile(r"\b(?:head_commit|commits|pull_request|head_ref)\b")
_OUTSIDERS_FILES = re.compile(
    r"head[._](?:sha|ref|branch|repo)|merge_commit_sha|\bpull/|pr checkout|download-artifact|downloadArtifact"
    r"|run download|uses: *\S*/\.github/workflows/"
)
# These do harm only after someone has steered the workflow.
_NEEDS_A_WAY_IN = (
    "template-injection", "excessive-permissions", "github-app", "secrets-inherit", "overprovisioned-secrets",
    "cache-poisoning", "bot-conditions",
)  # fmt: skip


class Zizmor:
    def version(self) -> str:
        return installed_version("zizmor")

    def takes(self, path: str, profile: Profile, read: ReadFile) -> bool:
        return profile == "security" and bool(_WORKFLOW.search(path) or _ACTION.search(path))

    def scan(self, review: Review, paths: list[str], deadline: float) -> Scan:
        table = load_rules("zizmor")
        scan = Scan(rules=sorted(table))
        lines = {}
        # zizmor gets copies, because it refuses the byte order mark that GitHub accepts.
        with scratch_folder() as copies:
            for path in paths:
                text = (review.snapshot / path).read_text("utf-8-sig", "replace")
                if _can_run(path, text):
                    lines[path] = text.split("\n")
                    (copies / path).parent.mkdir(parents=True, exist_ok=True)
                    (copies / path).write_text(text, "utf-8")
            results = _run(replace(review, snapshot=copies), list(lines), deadline, scan.unread) if lines else []
        for result in results:
            if result["ident"] not in table:
                continue
            if _is_harmless_checkout(result):
                # A finding that an earlier version stored for it would otherwise close as fixed.
                scan.rules = [rule for rule in scan.rules if rule != result["ident"]]
            elif report := _make_report(result, table[result["ident"]], lines):
                scan.reports.append(report)
        return scan


def _can_run(path: str, text: str) -> bool:
    """Return whether GitHub could run the file.

    A workflow that is all comments has nothing to audit, and other products name files `action.yml` too.
    """
    if _WORKFLOW.search(path):
        return any(line.strip() and not line.lstrip().startswith("#") for line in text.splitlines())
    return "runs" in text


def _run(review: Review, paths: list[str], deadline: float, unread: dict[str, str]) -> list[Any]:
    """Run zizmor and return its results. The files that it cannot parse are added to `unread`.

    One such file stops zizmor, so after a failure each half is tried alone.
    """
    # `./` keeps a name from being read as a flag or as a remote repository.
    argv = [installed_program("zizmor"), *_FLAGS, *(f"./{path}" for path in paths)]
    finished = run_scanner(argv, review, deadline, review.snapshot)
    if not finished.exit_code:
        try:
            return msgspec.json.decode(finished.stdout, type=list[Any])
        except msgspec.DecodeError as error:
            raise ScanFailure("invalid_output", f"zizmor's output cannot be read: {error}", finished.output) from error
    if len(paths) > 1:
        half = len(paths) // 2
        return _run(review, paths[:half], deadline, unread) + _run(review, paths[half:], deadline, unread)
    causes = re.findall(r"^ +(?:\d+: )?(\w.*)", finished.output.partition("Caused by:")[2], re.MULTILINE)
    unread[paths[0]] = causes[0][:200] if causes else f"exit code {finished.exit_code}"
    return []


def _is_harmless_checkout(result: Any) -> bool:
    """Whether a checkout leaves its token on disk, in a job that uploads nothing which could hold it."""
    return bool(result["ident"] == "artipacked" and result["determinations"]["confidence"] == "Low")


def _make_report(result: Any, weakness: Weakness, lines: dict[str, list[str]]) -> Report | None:
    rule = result["ident"]
    rating = result["determinations"]
    visible = [place for place in result["locations"] if place["symbolic"]["kind"] != "Hidden"]
    primary = next(place for place in visible if place["symbolic"]["kind"] == "Primary")
    (argument,) = (value for key, value in primary["symbolic"]["key"]["Local"].items() if key.endswith("_path"))
    path = argument.removeprefix("./")
    start = primary["concrete"]["location"]["start_point"]
    row = min(start["row"], len(lines[path]) - 1)
    if rule == "unpinned-uses" and _GITHUBS_OWN.search(lines[path][row]):
        return None  # whoever can move GitHub's own tags runs the runner anyway
    notes = [
        f"- line {place['concrete']['location']['start_point']['row'] + 1}: {place['symbolic']['annotation']}"
        for place in visible
    ]
    report = weakness.report(
        rule,
        cite(path, row + 1, lines[path][row], start["column"]),
        "\n".join([f"zizmor {rule}: {result['desc']}", "", *notes]),
        f"# zizmor: ignore[{rule}]" if result["ignored"] else None,
    )
    ceiling = _rate_reach(rule, "\n".join(lines[path]), lines[path][row])
    report.severity = max(weakness.severity, ceiling, as_severity(rating["severity"]) or "info", key=SEVERITIES.index)
    if report.severity in ("low", "info"):
        mark_decision(report, rule)
    elif rule == "excessive-permissions":
        mark_decision(report, f"{rule} {path}")
    report.confidence = rating["confidence"].lower()
    report.recommendation = f"{weakness.recommendation} See {result['url']}"
    return report


def _rate_reach(rule: str, workflow: str, line: str) -> Severity:
    """Return the highest severity that a result can have, given who can start its workflow."""
    if rule == "dangerous-triggers" and not _OUTSIDERS_FILES.search(workflow):
        return "low"
    if rule not in _NEEDS_A_WAY_IN:
        return "high"
    block = _TRIGGERS.search(workflow)
    if not block:  # an action, whose callers are unknown
        return "medium" if _is_callers_choice(line) else "high"
    triggers = re.sub(r"#.*", "", block[0])
    if _OPEN_TRIGGER.search(triggers):
        return "high"
    if rule != "template-injection":
        return "low"
    if "workflow_call" in triggers:
        return "medium" if _is_callers_choice(line) else "high"
    return "medium" if _OUTSIDERS_TEXT.search(line) else "low"


def _is_callers_choice(line: str) -> bool:
    return "inputs." in line and "github." not in line
