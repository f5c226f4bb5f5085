"""What verify and retest share: choosing a model, and putting findings to it."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import msgspec
from msgspec.structs import replace

from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.verdicts import (
    MAX_TEXT,
    NO_VERDICT,
    Check,
    ParsedVerdict,
    parse_verdict,
    verdict_schema,
    verdicts_by_alias,
)
from thespider.agent.prompts import file_name, quoted, task_instructions
from thespider.agent.runners.base import Question, Runner
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.runners.registry import model_from_code
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.citations import CitationChecker
from thespider.client.config import Config, Model
from thespider.client.endpoints.findings import FindingFilters, NewVerdict
from thespider.formats.secrets.masking import make_masker
from thespider.schemas.enums import FailureKind
from thespider.schemas.findings import FindingDetail, FindingRecord, Judged, Outcome
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation

_CLAIM_TEXTS = ("evidence", "root_cause", "exploit_scenario", "reproduction_steps", "impact")
_SHOWN_REPORTS = 3
_SHOWN_CITATIONS = 10  # of one report
_SHOWN_BYTES = 200_000  # of files in one prompt
_PAGE_SIZE = 500


class CheckResult(msgspec.Struct, frozen=True, kw_only=True):
    """What a model or a scanner says of one finding."""

    task: Check
    verdict: Outcome
    model_code: str
    reasoning: str | None = None
    citation: Citation | None = None
    failure: FailureKind | None = None  # nobody could be asked, or no answer came

    def as_verdict(self, branch: str | None = None, commit: str | None = None, dirty: bool = False) -> NewVerdict:
        return {
            "task": self.task,
            "verdict": self.verdict,
            "model_code": self.model_code,
            "reasoning": self.reasoning,
            "citation": self.citation,
            "branch": branch,
            "commit": commit,
            "dirty": dirty,
        }

    def record(
        self, calls: ModelCallBudget, finding_id: int, branch: str | None, commit: str | None, dirty: bool
    ) -> Judged:
        """Send the verdict to the server."""
        return calls.api.findings.add_verdict(calls.project["id"], finding_id, self.as_verdict(branch, commit, dirty))


class CheckedFinding(msgspec.Struct, frozen=True):
    finding: FindingRecord  # as it was before
    result: CheckResult
    recorded: Judged | None  # the server's reply; None if there was no verdict to send


def list_findings(calls: ModelCallBudget, **filters: Unpack[FindingFilters]) -> Iterator[FindingRecord]:
    """List the findings of every branch, or of a `checkout`, the most severe first.

    Triage and verdicts shift the pages, so read them all before acting.
    """
    filters.setdefault("allBranches", "checkout" not in filters)
    offset = 0
    while True:
        page = calls.api.findings.list(calls.project["id"], filters, limit=_PAGE_SIZE, offset=offset)
        yield from page["findings"]
        offset += _PAGE_SIZE
        if offset >= page["summary"]["total"]:
            return


def fetch_detail(calls: ModelCallBudget, finding_id: int) -> FindingDetail:
    return calls.api.findings.get(calls.project["id"], finding_id)


def finding_path(finding: FindingRecord) -> str | None:
    location = finding["location"]
    return location["path"] if location else None


def cited_paths(detail: FindingDetail) -> list[str]:
    """List the files that a finding's reports cite, with its own file first."""
    location = detail["finding"]["location"]
    paths = [location["path"]] if location else []
    for report in reversed(detail["reports"]):
        paths += [file["path"] for file in report["files"]]
    return list(dict.fromkeys(paths))


def resolve_model(config: Config, code: str) -> Model:
    """Return the config's model of that code, or else the way to run it on this machine."""
    for model in config.models:
        if model.code == code:
            return model
    return model_from_code(code)


def language_models(runners: Sequence[Runner], finding: FindingRecord | None = None) -> list[ModelRunner]:
    """List the language models. With a finding, only those whose `files` let them review its file."""
    models = [runner for runner in runners if isinstance(runner, ModelRunner)]
    path = finding_path(finding) if finding else None
    if path is None:
        return models
    return [runner for runner in models if compile_file_filter(runner.model.files)(path)]


def files_for_prompt(snapshot: Snapshot, paths: Sequence[str]) -> list[FilePart]:
    """Return the first of these files that the snapshot has, and as many more as fit in a prompt."""
    parts: list[FilePart] = []
    size = 0
    for path in dict.fromkeys(paths):
        file = snapshot.files.get(path)
        if not file or file.generated:
            continue
        if not parts or size + file.size <= _SHOWN_BYTES:
            parts.append(FilePart(path=path, blob=file.blob))
            size += file.size
    return parts


def ask_for_verdicts(
    calls: ModelCallBudget,
    runner: ModelRunner,
    task: Check,
    details: Sequence[FindingDetail],
    snapshot: Snapshot,
    notes: str | None,
    further_paths: Sequence[str] = (),
) -> list[CheckResult]:
    """Put findings to a model in one call, and return a result for each."""
    undecided = CheckResult(task=task, verdict=NO_VERDICT[task], model_code=runner.model.code)
    if all(_is_in_generated_file(detail, snapshot) for detail in details):
        return [replace(undecided, reasoning="Its file is generated, and no model is shown those.")] * len(details)

    by_alias = {f"F{number}": detail for number, detail in enumerate(details, 1)}
    claims = [f"## {alias}\n\n{quoted(_describe_claim(detail))}" for alias, detail in by_alias.items()]
    paths = [path for detail in details for path in cited_paths(detail)]
    question = Question(
        task=task,
        instructions=task_instructions(task, notes, "# Findings", *claims),
        schema=verdict_schema(task, list(by_alias)),
        folder=snapshot.unpack(),
        files=files_for_prompt(snapshot, [*paths, *further_paths]),
        stop=calls.stop,
    )
    reply = calls.ask(runner, question)
    if reply.answer is None:
        return [replace(undecided, reasoning=reply.message, failure=reply.failure)] * len(details)

    checker = CitationChecker(snapshot, question.folder, [part.path for part in question.files], exact=False)
    answers = verdicts_by_alias(reply.answer, list(by_alias))
    results = []
    for alias, detail in by_alias.items():
        if alias in answers:
            parsed = parse_verdict(task, answers[alias], cited_paths(detail), checker)
            results.append(_masked_result(undecided, parsed, detail))
        else:
            results.append(replace(undecided, reasoning="The answer had no verdict on this finding."))
    return results


def mask_for_finding(text: str, detail: FindingDetail) -> str:
    """Mask the secrets in a text. One that stands in the finding's code is known wherever a model repeats it."""
    cited_code = []
    for report in detail["reports"]:
        for file in report["files"]:
            cited_code += [code for code in (file["quote"], file["excerpt"]) if code]
    return make_masker([*cited_code, text])(text)


def with_masked_title(detail: FindingDetail) -> FindingRecord:
    finding = detail["finding"].copy()
    finding["canonical_title"] = mask_for_finding(finding["canonical_title"], detail)
    return finding


def _is_in_generated_file(detail: FindingDetail, snapshot: Snapshot) -> bool:
    path = finding_path(detail["finding"])
    return path in snapshot.files and snapshot.files[path].generated


def _describe_claim(detail: FindingDetail) -> str:
    """Describe a finding without ids, reviewers' names or their number, which would only sway the model."""
    finding = detail["finding"]
    lines = [f"{finding['canonical_title']} ({finding['canonical_severity']})"]
    newest = {report["model_code"]: report for report in detail["reports"]}
    for report in list(newest.values())[-_SHOWN_REPORTS:]:
        lines += ["", f"Claim: {report['title'][:MAX_TEXT]}"]
        for file in report["files"][:_SHOWN_CITATIONS]:
            place = file_name(file["path"])
            if file["line"]:
                place += f", line {file['line']}"
            quote = (file["quote"] or "")[:MAX_TEXT]
            lines.append(f"At {place}: {quote}".removesuffix(": "))
        for name in _CLAIM_TEXTS:
            if text := report.get(name):
                lines.append(f"{name}: {str(text)[:MAX_TEXT]}")
    return "\n".join(lines)


def _masked_result(undecided: CheckResult, parsed: ParsedVerdict, detail: FindingDetail) -> CheckResult:
    reasoning = parsed.reasoning
    citation = parsed.citation
    if citation:
        quote = citation.quote or ""
        mask = make_masker([reasoning, quote, citation.excerpt or ""])
        reasoning = mask(reasoning)
        citation.quote = mask(quote)
        if citation.excerpt:
            citation.excerpt = mask(citation.excerpt)
    reasoning = mask_for_finding(reasoning, detail)[:MAX_TEXT]
    return replace(undecided, verdict=parsed.verdict, reasoning=reasoning or None, citation=citation)
