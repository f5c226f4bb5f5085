"""What verify and retest share: choosing the model, putting findings to it, and reading its verdicts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from thespider.agent.calls import Calls
from thespider.agent.citations import Citations
from thespider.agent.prompts import file_name, quoted, task_instructions
from thespider.agent.runners.contract import Question, Runner
from thespider.agent.runners.model_runner import ModelRunner
from thespider.agent.skips import patterns
from thespider.agent.snapshot import Snapshot
from thespider.agent.statements import without_comments
from thespider.formats.secrets import masker
from thespider.wire.findings import FindingDetail, FindingRecord, Judged, Outcome
from thespider.wire.plans import FilePart
from thespider.wire.reports import MAX_LINE, Citation
from thespider.wire.vocabulary import FailureKind

Check = Literal["verify", "retest"]

# The last of each stands for no verdict.
_VERDICTS: dict[Check, tuple[Outcome, ...]] = {
    "verify": ("upheld", "refuted", "unknown"),
    "retest": ("fixed", "still_present", "inconclusive"),
}
_SYNONYMS = {
    "confirmed": "upheld",
    "false_positive": "refuted",
    "present": "still_present",
    "not_fixed": "still_present",
}
_CITED_AS: dict[Check, str] = {"verify": "guard", "retest": "place"}
_CLAIM_TEXTS = ("evidence", "root_cause", "exploit_scenario", "reproduction_steps", "impact")
_SHOWN_REPORTS = 3
_SHOWN_BYTES = 200_000  # of files in one prompt
_MAX_TEXT = 4000
_SHORTEST_QUOTE = 6  # less than this is found in any file


@dataclass(frozen=True, kw_only=True)
class Judgement:
    task: Check
    verdict: Outcome
    model_code: str
    reasoning: str | None = None
    citation: Citation | None = None
    failure: FailureKind | None = None  # nobody could be asked, or no answer came

    def record(self, calls: Calls, finding_id: int, branch: str | None, commit: str | None, dirty: bool) -> Judged:
        given = {name: getattr(self, name) for name in ("task", "verdict", "model_code", "reasoning", "citation")}
        where = {"branch": branch, "commit": commit, "dirty": dirty}
        judged: Judged = calls.api.post(f"{calls.path}/findings/{finding_id}/verdicts", given | where)
        return judged


def list_findings(calls: Calls, **filters: object) -> Iterator[FindingRecord]:
    """The most severe first. Triage and verdicts shift the pages, so read them all before acting."""
    offset = 0
    while True:
        page = calls.api.get(f"{calls.path}/findings", filters | {"limit": 500, "offset": offset})
        yield from page["findings"]
        if (offset := offset + 500) >= page["summary"]["total"]:
            return


def fetch_detail(calls: Calls, finding_id: int) -> FindingDetail:
    detail: FindingDetail = calls.api.get(f"{calls.path}/findings/{finding_id}")
    return detail


def cited_paths(detail: FindingDetail) -> list[str]:
    """The finding's own file first."""
    place = detail["finding"]["location"]
    others = (file["path"] for report in reversed(detail["reports"]) for file in report["files"])
    return list(dict.fromkeys([*([place["path"]] if place else []), *others]))


def language_models(runners: Sequence[Runner], finding: FindingRecord | None = None) -> list[ModelRunner]:
    """With a finding, those whose `files` let them review its file."""
    place = finding and finding["location"]
    return [
        runner
        for runner in runners
        if isinstance(runner, ModelRunner)
        and not (place and runner.model.files and not patterns(runner.model.files).match_file(place["path"]))
    ]


def parts_of(snapshot: Snapshot, paths: Sequence[str]) -> list[FilePart]:
    """The first of these files that the snapshot has, and as many more as fit in a prompt."""
    parts, size = list[FilePart](), 0
    for path in dict.fromkeys(paths):
        if (file := snapshot.files.get(path)) and (not parts or size + file.size <= _SHOWN_BYTES):
            parts.append(FilePart(path=path, blob=file.blob))
            size += file.size
    return parts


def judge(
    calls: Calls,
    runner: ModelRunner,
    task: Check,
    details: Sequence[FindingDetail],
    snapshot: Snapshot,
    notes: str | None,
    also: Sequence[str] = (),
) -> list[Judgement]:
    """One for each finding, from one call. `also` names further files that bear on them."""
    aliases = [f"F{number}" for number in range(1, len(details) + 1)]
    claims = [f"## {alias}\n\n{quoted(_claim(detail))}" for alias, detail in zip(aliases, details, strict=True)]
    files = parts_of(snapshot, [*(path for detail in details for path in cited_paths(detail)), *also])
    question = Question(
        task=task,
        instructions=task_instructions(task, notes, "# Findings", *claims),
        schema=_schema(task, aliases),
        folder=snapshot.unpack(),
        files=files,
        stop=calls.stop,
    )
    reply = calls.ask(runner, question)
    missing = Judgement(task=task, verdict=_VERDICTS[task][-1], model_code=runner.model.code)
    if reply.answer is None:
        return [replace(missing, reasoning=reply.message, failure=reply.failure)] * len(details)
    citations = Citations(snapshot, question.folder, [part.path for part in files], exact=False)
    stated = _by_alias(reply.answer, aliases)
    return [
        _read(stated[alias], missing, detail, snapshot, citations)
        if alias in stated
        else replace(missing, reasoning="The answer had no verdict on this finding.")
        for alias, detail in zip(aliases, details, strict=True)
    ]


def masked(text: str, detail: FindingDetail) -> str:
    """A secret that stands in the finding's code is known wherever a model repeats it."""
    files = (file for report in detail["reports"] for file in report["files"])
    return masker([*(code for file in files for code in (file["quote"], file["excerpt"]) if code), text])(text)


def with_masked_title(detail: FindingDetail) -> FindingRecord:
    finding = detail["finding"].copy()
    finding["canonical_title"] = masked(finding["canonical_title"], detail)
    return finding


def _claim(detail: FindingDetail) -> str:
    """Without ids, reviewers' names or their number, which would only sway the judge."""
    finding = detail["finding"]
    lines = [f"{finding['canonical_title']} ({finding['canonical_severity']})"]
    newest = {report["model_code"]: report for report in detail["reports"]}
    for report in list(newest.values())[-_SHOWN_REPORTS:]:
        lines += ["", f"Claim: {report['title'][:_MAX_TEXT]}"]
        for file in report["files"][:10]:
            place = file_name(file["path"]) + (f", line {file['line']}" if file["line"] else "")
            lines.append(f"At {place}: {(file['quote'] or '')[:_MAX_TEXT]}".removesuffix(": "))
        lines += [f"{name}: {text!s:.{_MAX_TEXT}}" for name in _CLAIM_TEXTS if (text := report.get(name))]
    return "\n".join(lines)


def _schema(task: Check, aliases: list[str]) -> dict[str, Any]:
    def record(required: list[str], **properties: object) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": required}

    text = {"type": "string"}
    place = record(["path", "line", "quote"], path=text, line={"type": "integer"}, quote=text)
    fields = {"id": text | {"enum": aliases}, "reasoning": text, "verdict": text | {"enum": list(_VERDICTS[task])}}
    verdict = record(list(fields), **fields, **{_CITED_AS[task]: place})
    return record(["verdicts"], verdicts={"type": "array", "items": verdict})


def _by_alias(answer: dict[str, Any], aliases: list[str]) -> dict[str, dict[str, Any]]:
    """From a list of verdicts, an object of them by alias, or a lone one. Two that disagree are none."""
    given = _first(answer, "verdicts", "results", "findings") or ([answer] if "verdict" in answer else answer)
    if isinstance(given, dict):
        given = [(one if isinstance(one, dict) else {"verdict": one}) | {"id": key} for key, one in given.items()]
    found: dict[str, dict[str, Any]] = {}
    for one in given if isinstance(given, list) else ():
        if isinstance(one, dict):
            alias = str(_first(one, "id", "alias", "finding") or (aliases[0] if len(aliases) == 1 else ""))
            alias = alias.strip().upper()
            found[alias] = one if found.get(alias, one).get("verdict") == one.get("verdict") else {}
    return found


def _first(stated: dict[str, Any], *names: str) -> Any:
    return next((stated[name] for name in names if stated.get(name)), None)


def _read(
    stated: dict[str, Any], missing: Judgement, detail: FindingDetail, snapshot: Snapshot, citations: Citations
) -> Judgement:
    word = re.sub(r"[\s-]+", "_", str(_first(stated, "verdict", "status")).strip().lower())
    verdict = next((one for one in _VERDICTS[missing.task] if one == _SYNONYMS.get(word, word)), missing.verdict)
    reasoning = str(_first(stated, "reasoning", "reason", "explanation", "evidence") or "")[: 2 * _MAX_TEXT]
    place = _first(stated, "guard", "place", "citation", "files") or stated
    citation = _checked(place[0] if isinstance(place, list) else place, cited_paths(detail), snapshot, citations)
    if citation:
        hide = masker([reasoning, quote := citation.quote or "", citation.excerpt or ""])
        reasoning, citation.quote, citation.excerpt = (
            hide(reasoning),
            hide(quote),
            citation.excerpt and hide(citation.excerpt),
        )
    return replace(missing, verdict=verdict, reasoning=masked(reasoning, detail)[:_MAX_TEXT] or None, citation=citation)


def _checked(place: object, paths: list[str], snapshot: Snapshot, citations: Citations) -> Citation | None:
    """It is grounded only if it quotes code: anyone can write a comment that says that all is well."""
    stated = place if isinstance(place, dict) else {"quote": place}
    quote, line = stated.get("quote"), stated.get("line")
    path = _first(stated, "path", "file") or next(iter(paths), None)
    if not (isinstance(quote, str) and isinstance(path, str) and quote.strip()):
        return None
    line = line if type(line) is int and 0 < line <= MAX_LINE else None
    cited = citations.check(Citation(path=path[:1000], line=line, quote=quote[:_MAX_TEXT]))
    if cited.grounded:
        code = _squeezed(without_comments(cited.path, snapshot.read(cited.path).decode(errors="replace")))
        pieces = re.split(r"\.\.\.|…", _squeezed(without_comments(cited.path, quote)))
        cited.grounded = max(map(len, pieces)) >= _SHORTEST_QUOTE and all(piece in code for piece in pieces)
    return cited


def _squeezed(text: str) -> str:
    return re.sub(r"[\s'\"`]+", "", text)
