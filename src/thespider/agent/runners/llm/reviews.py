"""The answer to a review: its schema, and reading reports out of it."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from thespider.agent.runners.base import Reply, Review, ReviewResult
from thespider.schemas.enums import SEVERITIES, Profile
from thespider.schemas.reports import MAX_LINE, Citation, Report

MAX_REPORTS = 10_000

_COMMON_TEXTS = ("evidence", "impact", "recommendation")
_PROFILE_TEXTS: dict[Profile, tuple[str, ...]] = {
    "security": ("exploit_scenario",),
    "bugs": ("root_cause", "reproduction_steps", "expected_behavior", "actual_behavior", "test_suggestion"),
}
_TEXTS = (*_COMMON_TEXTS, *_PROFILE_TEXTS["security"], *_PROFILE_TEXTS["bugs"], "cvss_v4_vector")
_CWE = re.compile(r"(?:CWE[-_ ]?)?0*(\d{1,6})\b", re.IGNORECASE)

_Line = Annotated[int, msgspec.Meta(ge=0, le=MAX_LINE)]


class _Place(msgspec.Struct):
    path: Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]
    line: _Line | None = None
    end_line: _Line | None = None
    quote: str | None = None


class _Claim(msgspec.Struct):
    """What a model may say. The facts that the worker establishes, such as `grounded`, are not among it."""

    title: str
    severity: str
    confidence: str | float | None = None
    categories: list[str] | None = None
    cwes: list[str | int] | None = None
    files: list[_Place] | None = None
    cvss_v4_score: Annotated[float, msgspec.Meta(ge=0, le=10)] | None = None


def _object(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def review_schema(profile: Profile, only: Sequence[str] = ()) -> dict[str, Any]:
    """With `only`, for a model that sees those files and can name no other."""
    text: dict[str, Any] = {"type": "string"}
    texts = {"type": "array", "items": text}
    path = text | {"enum": list(only)} if only else text
    place = _object({"path": path, "line": {"type": "integer", "minimum": 1}, "quote": text}, "path", "line", "quote")
    report = {
        "title": text | {"minLength": 1},
        "severity": {"type": "string", "enum": list(SEVERITIES)},
        "confidence": {"type": "string", "enum": ["high", "medium", "low"]},
        "categories": texts,
        "cwes": texts,
        "files": {"type": "array", "items": place},
        **dict.fromkeys((*_COMMON_TEXTS, *_PROFILE_TEXTS[profile]), text),
    }
    reports = {"type": "array", "items": _object(report, "title", "severity", "files", "evidence")}
    if only:
        reviewed = {"type": "array", "items": path, "minItems": len(only), "maxItems": len(only)}
        return _object({"reports": reports, "reviewed": reviewed}, "reports", "reviewed")
    return _object({"reports": reports, "reviewed": texts, "context": texts}, "reports", "reviewed", "context")


def relative_path(path: str, folder: Path) -> str:
    """The path from the folder's root, however a model spelled it."""
    return posixpath.normpath(path).removeprefix(f"{folder}/")


def _report(raw: Any, folder: Path) -> Report:
    claim = msgspec.convert(raw, _Claim, strict=False)
    severity = next((known for known in SEVERITIES if known == claim.severity.strip().lower()), None)
    if not severity:
        raise ValueError(f"the severity {claim.severity[:40]!r} is none of {', '.join(SEVERITIES)}")
    if not claim.title.strip():
        raise ValueError("the title is empty")
    texts: dict[str, Any] = {name: _text(name, raw.get(name)) for name in _TEXTS}
    cwes = (_CWE.match(str(cwe).strip()) for cwe in claim.cwes or ())
    return Report(
        title=claim.title.strip(),
        severity=severity,
        confidence=None if claim.confidence is None else str(claim.confidence),
        categories=claim.categories or [],
        cwes=list(dict.fromkeys(f"CWE-{cwe[1]}" for cwe in cwes if cwe)),
        files=[
            Citation(
                path=relative_path(place.path, folder), line=place.line, end_line=place.end_line, quote=place.quote
            )
            for place in claim.files or ()
        ],
        cvss_v4_score=claim.cvss_v4_score,
        **texts,
    )


def _text(name: str, value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(step, str) for step in value):
        return "\n".join(value)  # models like to list steps
    if value is None or isinstance(value, str):
        return value
    raise ValueError(f"`{name}` is not text")


def _paths(value: Any, folder: Path) -> list[str] | None:
    if isinstance(value, list) and all(isinstance(path, str) for path in value):
        return [relative_path(path, folder) for path in value]
    return None


def review_outcome(review: Review, reply: Reply) -> ReviewResult:
    """Good reports are kept even where the answer as a whole fails."""
    outcome = ReviewResult(
        failure=reply.failure,
        message=reply.message,
        final=reply.final,
        resets_at=reply.resets_at,
        raw_output=reply.raw_output,
        usage=reply.usage,
    )
    if reply.answer is None:
        return outcome
    faults = []
    reports = reply.answer.get("reports")
    if not isinstance(reports, list):
        faults.append("its answer has no list of `reports`")
        reports = []
    if len(reports) > MAX_REPORTS:
        faults.append(f"its answer has more than {MAX_REPORTS} reports")
    for number, raw in enumerate(reports[:MAX_REPORTS], 1):
        try:
            outcome.reports.append(_report(raw, review.snapshot))
        except (ValueError, msgspec.ValidationError) as error:
            faults.append(f"report {number} is malformed: {error}")

    wanted = dict.fromkeys(part.path for part in review.files)
    reviewed = set(_paths(reply.answer.get("reviewed"), review.snapshot) or ())
    outcome.reviewed = [path for path in wanted if path in reviewed]
    if skipped := [path for path in wanted if path not in reviewed]:
        faults.insert(0, f"it did not review {len(skipped)} of {len(wanted)} files: {', '.join(skipped[:5])}")

    # It may rely on what a search showed of a file that it never opened, so its own list counts too.
    stated = _paths(reply.answer.get("context"), review.snapshot)
    if reply.read is not None or stated is not None:
        cited = (citation.path for report in outcome.reports for citation in report.files)
        outcome.context = sorted({*(reply.read or ()), *(stated or ()), *cited} - wanted.keys())
    if faults:
        outcome.failure, outcome.message = "invalid_output", "; ".join(faults[:3])
    return outcome
