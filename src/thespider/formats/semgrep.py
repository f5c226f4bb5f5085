"""Reading the output of `semgrep --json`, a format in which other tools and models answer too."""

from thespider.formats.paths import repository_path
from thespider.formats.titles import title_for
from thespider.formats.values import (
    Json,
    as_confidence,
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


def read_semgrep(document: Json, root: str | None, *, complete: bool = False) -> ImportedFile:
    errors = map(as_object, as_list(document.get("errors")))
    causes = [as_text(error.get("message"), 300) or "no cause given" for error in errors if _fails(error, complete)]
    return ImportedFile(
        model_code="semgrep",
        model_name="Semgrep",
        reports=[_report(result, root) for result in objects(document["results"], "results")],
        failure=f"Semgrep failed: {'; '.join(causes[:3])}" if causes else None,
    )


def _fails(error: Json, complete: bool) -> bool:
    """Semgrep only warns when it gives up on a file, but a log that is to be `complete` would close its findings."""
    gave_up = error.get("level") == "warn" and "path" in error and "PartialParsing" not in as_list(error.get("type"))
    return error.get("level") == "error" or (complete and gave_up)


def _report(result: Json, root: str | None) -> Report:
    extra = as_object(result.get("extra"))
    metadata = as_object(extra.get("metadata"))
    rule, message = as_text(result.get("check_id"), 1000), as_text(extra.get("message"))
    word = (as_text(extra.get("severity")) or "").upper()
    fix, confidence = as_text(extra.get("fix")), as_confidence(metadata.get("confidence"))
    return Report(
        title=title_for(message, rule),
        severity="low" if word in ("INFO", "INVENTORY", "EXPERIMENT") else as_severity(word) or "medium",
        confidence=confidence,
        categories=[name.lower() for name in as_texts(metadata.get("vulnerability_class") or metadata.get("category"))],
        cwes=listed_cwes(metadata.get("cwe")) or cwes_in(rule),
        files=_citations(result, extra, root),
        evidence=message,
        recommendation=fix and f"Replace the code with: {fix}",
        rule=rule,
        tool_fingerprint=_unless_withheld(extra.get("fingerprint")),
        suppression="a `nosemgrep` comment in the code" if extra.get("is_ignored") is True else None,
        # Semgrep always writes these two, if only to withhold them. A converted scanner's log rates nothing.
        by_model=bool(confidence) and not (extra.get("lines") or extra.get("fingerprint")),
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
