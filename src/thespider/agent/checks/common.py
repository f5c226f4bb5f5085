"""What verify and retest share: choosing a model, and putting findings to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from thespider.agent.checks.model_calls import ModelCallBudget
from thespider.agent.checks.verdicts import MAX_TEXT, VERDICTS, Check, Stated, by_alias, read_verdict, verdict_schema
from thespider.agent.prompts import file_name, quoted, task_instructions
from thespider.agent.runners.base import Question, Runner
from thespider.agent.runners.llm.model_runner import ModelRunner
from thespider.agent.snapshot.skip_rules import compile_file_filter
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.agent.tracking.citations import CitationChecker
from thespider.client.endpoints.findings import FindingFilters, NewVerdict
from thespider.formats.secrets.masking import make_masker
from thespider.schemas.enums import FailureKind
from thespider.schemas.findings import FindingDetail, FindingRecord, Judged, Outcome
from thespider.schemas.plans import FilePart
from thespider.schemas.reports import Citation

_CLAIM_TEXTS = ("evidence", "root_cause", "exploit_scenario", "reproduction_steps", "impact")
_SHOWN_REPORTS = 3
_SHOWN_BYTES = 200_000  # of files in one prompt


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    task: Check
    verdict: Outcome
    model_code: str
    reasoning: str | None = None
    citation: Citation | None = None
    failure: FailureKind | None = None  # nobody could be asked, or no answer came

    def record(
        self, calls: ModelCallBudget, finding_id: int, branch: str | None, commit: str | None, dirty: bool
    ) -> Judged:
        verdict: NewVerdict = {
            "task": self.task,
            "verdict": self.verdict,
            "model_code": self.model_code,
            "reasoning": self.reasoning,
            "citation": self.citation,
            "branch": branch,
            "commit": commit,
            "dirty": dirty,
        }
        return calls.api.findings.add_verdict(calls.project["id"], finding_id, verdict)


def list_findings(calls: ModelCallBudget, **filters: Unpack[FindingFilters]) -> Iterator[FindingRecord]:
    """Of every branch, or of a `checkout`, the most severe first.

    Triage and verdicts shift the pages, so read them all before acting.
    """
    filters.setdefault("allBranches", "checkout" not in filters)
    offset = 0
    while True:
        page = calls.api.findings.list(calls.project["id"], filters, limit=500, offset=offset)
        yield from page["findings"]
        if (offset := offset + 500) >= page["summary"]["total"]:
            return


def fetch_detail(calls: ModelCallBudget, finding_id: int) -> FindingDetail:
    return calls.api.findings.get(calls.project["id"], finding_id)


def cited_paths(detail: FindingDetail) -> list[str]:
    """The finding's own file first."""
    place = detail["finding"]["location"]
    others = (file["path"] for report in reversed(detail["reports"]) for file in report["files"])
    return list(dict.fromkeys([*([place["path"]] if place else []), *others]))


def language_models(runners: Sequence[Runner], finding: FindingRecord | None = None) -> list[ModelRunner]:
    """With a finding, those whose `files` let them review its file."""
    place = finding and finding["location"]
    models = (runner for runner in runners if isinstance(runner, ModelRunner))
    return [runner for runner in models if not place or compile_file_filter(runner.model.files)(place["path"])]


def files_for_prompt(snapshot: Snapshot, paths: Sequence[str]) -> list[FilePart]:
    """The first of these files that the snapshot has, and as many more as fit in a prompt."""
    parts, size = list[FilePart](), 0
    for path in dict.fromkeys(paths):
        file = snapshot.files.get(path)
        if file and not file.generated and (not parts or size + file.size <= _SHOWN_BYTES):
            parts.append(FilePart(path=path, blob=file.blob))
            size += file.size
    return parts


def _is_in_generated_file(detail: FindingDetail, snapshot: Snapshot) -> bool:
    place = detail["finding"]["location"]
    file = snapshot.files.get(place["path"]) if place else None
    return bool(file and file.generated)


def ask_for_verdicts(
    calls: ModelCallBudget,
    runner: ModelRunner,
    task: Check,
    details: Sequence[FindingDetail],
    snapshot: Snapshot,
    notes: str | None,
    also: Sequence[str] = (),
) -> list[CheckResult]:
    """One for each finding, from one call. `also` names further files that bear on them."""
    missing = CheckResult(task=task, verdict=VERDICTS[task][-1], model_code=runner.model.code)
    if all(_is_in_generated_file(detail, snapshot) for detail in details):
        return [replace(missing, reasoning="Its file is generated, and no model is shown those.")] * len(details)
    aliases = [f"F{number}" for number in range(1, len(details) + 1)]
    claims = [f"## {alias}\n\n{quoted(_claim(detail))}" for alias, detail in zip(aliases, details, strict=True)]
    files = files_for_prompt(snapshot, [*(path for detail in details for path in cited_paths(detail)), *also])
    question = Question(
        task=task,
        instructions=task_instructions(task, notes, "# Findings", *claims),
        schema=verdict_schema(task, aliases),
        folder=snapshot.unpack(),
        files=files,
        stop=calls.stop,
    )
    reply = calls.ask(runner, question)
    if reply.answer is None:
        return [replace(missing, reasoning=reply.message, failure=reply.failure)] * len(details)
    citations = CitationChecker(snapshot, question.folder, [part.path for part in files], exact=False)
    stated = by_alias(reply.answer, aliases)
    return [
        _judgement(read_verdict(task, stated[alias], cited_paths(detail), citations), missing, detail)
        if alias in stated
        else replace(missing, reasoning="The answer had no verdict on this finding.")
        for alias, detail in zip(aliases, details, strict=True)
    ]


def mask_for_finding(text: str, detail: FindingDetail) -> str:
    """A secret that stands in the finding's code is known wherever a model repeats it."""
    files = (file for report in detail["reports"] for file in report["files"])
    return make_masker([*(code for file in files for code in (file["quote"], file["excerpt"]) if code), text])(text)


def with_masked_title(detail: FindingDetail) -> FindingRecord:
    finding = detail["finding"].copy()
    finding["canonical_title"] = mask_for_finding(finding["canonical_title"], detail)
    return finding


def _claim(detail: FindingDetail) -> str:
    """Without ids, reviewers' names or their number, which would only sway the judge."""
    finding = detail["finding"]
    lines = [f"{finding['canonical_title']} ({finding['canonical_severity']})"]
    newest = {report["model_code"]: report for report in detail["reports"]}
    for report in list(newest.values())[-_SHOWN_REPORTS:]:
        lines += ["", f"Claim: {report['title'][:MAX_TEXT]}"]
        for file in report["files"][:10]:
            place = file_name(file["path"]) + (f", line {file['line']}" if file["line"] else "")
            lines.append(f"At {place}: {(file['quote'] or '')[:MAX_TEXT]}".removesuffix(": "))
        lines += [f"{name}: {text!s:.{MAX_TEXT}}" for name in _CLAIM_TEXTS if (text := report.get(name))]
    return "\n".join(lines)


def _judgement(stated: Stated, missing: CheckResult, detail: FindingDetail) -> CheckResult:
    reasoning, citation = stated.reasoning, stated.citation
    if citation:
        hide = make_masker([reasoning, quote := citation.quote or "", citation.excerpt or ""])
        reasoning, citation.quote = hide(reasoning), hide(quote)
        citation.excerpt = citation.excerpt and hide(citation.excerpt)
    reasoning = mask_for_finding(reasoning, detail)[:MAX_TEXT]
    return replace(missing, verdict=stated.verdict, reasoning=reasoning or None, citation=citation)
