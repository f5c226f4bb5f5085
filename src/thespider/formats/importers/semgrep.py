"""Reading the output of `semgrep --json`, a format in which other tools and models answer too."""

from thespider.formats.importers.paths import HasFile, has_no_file, place_citations
from thespider.formats.importers.placeholders import without_placeholders
from thespider.formats.importers.titles import advisory_title, title_for
from thespider.formats.importers.values import (
    JsonObject,
    as_confidence,
    as_line,
    as_list,
    as_object,
    as_severity,
    as_text,
    as_texts,
    find_cwes,
    iter_objects,
    listed_cwes,
)
from thespider.schemas.advisories import Advisory, package_name, read_advisory
from thespider.schemas.plans import ImportedFile
from thespider.schemas.reports import Citation, Report

WITHHELD = "requires login"  # stands for the code and the fingerprint when Semgrep has no account


def read_semgrep(
    document: JsonObject, root: str | None, *, complete: bool = False, has_file: HasFile = has_no_file
) -> ImportedFile:
    errors = map(as_object, as_list(document.get("errors")))
    causes = [
        as_text(error.get("message"), 300) or "no cause given" for error in errors if _is_failure(error, complete)
    ]
    reports = [_read_report(result) for result in iter_objects(document["results"], "results")]
    place_citations(reports, root, has_file)
    for report in reports:
        report.files = without_placeholders(report.files, has_file)
    return ImportedFile(
        model_code="semgrep",
        model_name="Semgrep",
        reports=reports,
        failure=f"Semgrep failed: {'; '.join(causes[:3])}" if causes else None,
    )


def _is_failure(error: JsonObject, complete: bool) -> bool:
    """Return whether the error makes the log a failed one.

    Semgrep only warns when it gives up on a file, but a log that is to be `complete` would close its findings.
    """
    gave_up = error.get("level") == "warn" and "path" in error and "PartialParsing" not in as_list(error.get("type"))
    return error.get("level") == "error" or (complete and gave_up)


def _read_report(result: JsonObject) -> Report:
    extra = as_object(result.get("extra"))
    metadata = as_object(extra.get("metadata"))
    rule = as_text(result.get("check_id"), 1000)
    message = as_text(extra.get("message"))
    level = (as_text(extra.get("severity")) or "").upper()
    fix = as_text(extra.get("fix"))
    confidence = as_confidence(metadata.get("confidence"))
    report = Report(
        title=title_for(message, rule),
        severity="low" if level in ("INFO", "INVENTORY", "EXPERIMENT") else as_severity(level) or "medium",
        confidence=confidence,
        categories=[name.lower() for name in as_texts(metadata.get("vulnerability_class") or metadata.get("category"))],
        cwes=listed_cwes(metadata.get("cwe")) or find_cwes(rule),
        files=_read_citations(result, extra),
        evidence=message,
        recommendation=f"Replace the code with: {fix}" if fix else None,
        rule=rule,
        tool_fingerprint=_unless_withheld(extra.get("fingerprint")),
        suppression="a `nosemgrep` comment in the code" if extra.get("is_ignored") is True else None,
        # Semgrep always writes these two, if only to withhold them. A converted scanner's log rates nothing.
        by_model=bool(confidence) and not (extra.get("lines") or extra.get("fingerprint")),
    )
    advisory = _supply_chain_advisory(extra, rule)
    summary = message if advisory else None
    if not advisory and not report.by_model:
        advisory = read_advisory(rule, report.title, message)
    if advisory:
        report.advisory = advisory.id
        report.package = advisory.package
        report.title = advisory_title(advisory.id, advisory.package, summary)
    return report


def _supply_chain_advisory(extra: JsonObject, rule: str | None) -> Advisory | None:
    match = as_object(as_object(extra.get("sca_info")).get("dependency_match"))
    package = as_text(as_object(match.get("found_dependency")).get("package"))
    metadata = as_object(extra.get("metadata"))
    ids = as_texts([metadata.get("sca-vuln-database-identifier"), metadata.get("cve"), metadata.get("ghsa"), rule])
    return Advisory(ids[0][:255], package_name(package)) if package and ids else None


def _read_citations(result: JsonObject, extra: JsonObject) -> list[Citation]:
    path = as_text(result.get("path"))
    if not path:
        return []
    return [
        Citation(
            path=path,
            line=as_line(as_object(result.get("start")).get("line")),
            end_line=as_line(as_object(result.get("end")).get("line")),
            quote=_unless_withheld(extra.get("lines")),
        )
    ]


def _unless_withheld(value: object) -> str | None:
    return None if value == WITHHELD else as_text(value)
