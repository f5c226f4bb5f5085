"""Reading the JSON report of gitleaks. A secret's value is hashed, and goes no further."""

from typing import Any

from thespider.formats.importers.paths import HasFile, place_citations
from thespider.formats.importers.values import InvalidFile, JsonObject, as_line, as_text, iter_objects
from thespider.formats.secrets.credentials import hash_credential
from thespider.formats.secrets.masking import MASK, mask, mask_name
from thespider.formats.secrets.search import find_private_keys
from thespider.schemas.plans import ImportedFile
from thespider.schemas.reports import Citation, Report

_MAX_QUOTE = 300
_MAX_RULE = 100
_RECOMMENDATION = "Revoke or change it, since git history keeps it, and read the new one from the environment."


def is_gitleaks(document: list[Any]) -> bool:
    return not document or (isinstance(document[0], dict) and "RuleID" in document[0])


def read_gitleaks(leaks: list[Any], root: str | None, *, has_file: HasFile) -> ImportedFile:
    reports = [_read_report(leak, index) for index, leak in enumerate(iter_objects(leaks, "leaks"))]
    place_citations(reports, root, has_file)
    return ImportedFile(model_code="gitleaks", model_name="gitleaks", reports=reports)


def _read_report(leak: JsonObject, index: int) -> Report:
    rule = as_text(leak.get("RuleID"), _MAX_RULE)
    if not rule:
        raise InvalidFile(f"`leaks[{index}]` has no `RuleID`")
    secret = as_text(leak.get("Secret"))
    citations = _read_citations(leak, secret)
    evidence = mask(_without(secret, as_text(leak.get("Description")) or rule))
    if citations and citations[0].commit:
        evidence += f"\n\nIt is in commit {citations[0].commit[:12]}."
    return Report(
        title=f"Hard-coded secret: {rule}",
        severity="high",
        categories=["secrets"],
        cwes=["CWE-321" if rule == "private-key" else "CWE-798"],
        files=citations,
        evidence=evidence,
        recommendation=_RECOMMENDATION,
        rule=rule,
        tool_fingerprint=_hash_secret(secret) or mask_name(as_text(leak.get("Fingerprint"), 1000) or "") or None,
    )


def _read_citations(leak: JsonObject, secret: str | None) -> list[Citation]:
    path = as_text(leak.get("File"))
    if not path:
        return []
    match = as_text(leak.get("Match"))
    # A match that does not spell the secret may hold it encoded.
    quote = mask(_without(secret, match))[:_MAX_QUOTE].strip() if secret and match and secret in match else None
    citation = Citation(
        path=path,
        line=as_line(leak.get("StartLine")),
        end_line=as_line(leak.get("EndLine")),
        quote=quote,
        commit=as_text(leak.get("Commit"), 255),
    )
    return [citation]


def _without(secret: str | None, text: str) -> str:
    return text.replace(secret, MASK) if secret else text


def _hash_secret(secret: str | None) -> str | None:
    """Hash it as the secret scan does. None if `--redact` has hidden all or part of it."""
    if not secret or secret == "REDACTED" or secret.endswith("..."):
        return None
    key = next(find_private_keys(secret), None)
    return hash_credential(key.read_body(secret) if key else secret)
