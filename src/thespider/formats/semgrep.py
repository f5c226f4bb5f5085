"""Reading the output of `semgrep --json`."""

from thespider.formats.paths import repository_path
from thespider.formats.titles import title_for
from thespider.formats.values import (
    Json,
    as_line,
    as_list,
    as_object,
    as_severity,
    as_text,
    as_texts,
    cwes_in,
    listed_cwes,
    objects,
)
from thespider.wire.plans import ImportedFile
from thespider.wire.reports import Citation, Report

WITHHELD = "requires login"  # stands for the code and the fingerprint when Semgrep has no account


def read_semgrep(document: Json, root: str | None) -> ImportedFile:
    errors = [as_object(error) for error in as_list(document.get("errors"))]
    fatal = [
        as_text(error.get("message"), 300) or "no cause given" for error in errors if error.get("level") == "error"
    ]
    return ImportedFile(
        model_code="semgrep",
        model_name="Semgrep",
        reports=[_report(result, root) for result in objects(document["results"], "results")],
        failure=f"Semgrep failed: {'; '.join(fatal[:3])}" if fatal else None,
    )


def _report(result: Json, root: str | None) -> Report:
    extra = as_object(result.get("extra"))
    metadata = as_object(extra.get("metadata"))
    rule, message = as_text(result.get("check_id"), 1000), as_text(extra.get("message"))
    word = (as_text(extra.get("severity")) or "").upper()
    fix = as_text(extra.get("fix"))
    return Report(
        title=title_for(message, rule),
        severity="low" if word in ("INFO", "INVENTORY", "EXPERIMENT") else as_severity(word) or "medium",
        confidence=(as_text(metadata.get("confidence"), 40) or "").lower() or None,
        categories=[name.lower() for name in as_texts(metadata.get("vulnerability_class") or metadata.get("category"))],
        cwes=listed_cwes(metadata.get("cwe")) or cwes_in(rule),
        files=_citations(result, extra, root),
        evidence=message,
        recommendation=fix and f"Replace the code with: {fix}",
        rule=rule,
        tool_fingerprint=_unless_withheld(extra.get("fingerprint")),
        suppression="a `nosemgrep` comment in the code" if extra.get("is_ignored") is True else None,
    )


def _citations(result: Json, extra: Json, root: str | None) -> list[Citation]:
    if not (path := as_text(result.get("path"))):
        return []
    return [
        Citation(
            path=repository_path(path, [root]),
            line=as_line(as_object(result.get("start")).get("line")),
            end_line=as_line(as_object(result.get("end")).get("line")),
            quote=_unless_withheld(extra.get("lines")),
        )
    ]


def _unless_withheld(value: object) -> str | None:
    return None if value == WITHHELD else as_text(value)
