"""Telling what kind of file is being imported, and reading it."""

import json
from typing import Any, TypedDict

from msgspec import Raw

from thespider.formats.importers.gitleaks import is_gitleaks, read_gitleaks
from thespider.formats.importers.osv_scanner import is_osv_scanner, read_osv_scanner
from thespider.formats.importers.own_export import read_own_export
from thespider.formats.importers.paths import HasFile, has_no_file
from thespider.formats.importers.sarif import read_sarif
from thespider.formats.importers.semgrep import read_semgrep
from thespider.formats.importers.values import InvalidFile, JsonObject, as_text, decode_json, iter_objects
from thespider.schemas.plans import ImportedFile

__all__ = ["MAX_IMPORT_BYTES", "InvalidFile", "parse_json", "read_import"]

MAX_IMPORT_BYTES = 256 << 20
_KINDS = "SARIF 2.1.0, the JSON of Semgrep, gitleaks or osv-scanner, or a TheSpider export"
_NO_OBJECT = f"it is JSON, but not an object, so it is not {_KINDS}"


class _Run(TypedDict, total=False):
    tool: Any
    invocations: Any
    artifacts: Any
    originalUriBaseIds: Any
    versionControlProvenance: Any
    taxonomies: Any
    results: list[Raw] | None


class _Outline(TypedDict, total=False):
    """The keys that any of the readers looks at. Decoded all at once, a log takes ten times its size."""

    version: Any
    runs: list[_Run] | None
    errors: Any
    results: list[Raw]
    experimental_config: Any
    schemaVersion: Any
    command: Any
    findings: list[Raw]


def read_import(
    content: bytes,
    name: str | None,
    root: str | None = None,
    *,
    complete: bool = False,
    has_file: HasFile = has_no_file,
) -> ImportedFile:
    """Read a file of any kind that we import. Paths become relative to the checkout at `root`.

    `name` replaces the tool's name as the model code.
    """
    document = _decode(content)
    if isinstance(document, list) and is_gitleaks(document):
        imported = read_gitleaks(document, root, has_file=has_file)
    elif not isinstance(document, dict):
        raise InvalidFile(_NO_OBJECT)
    elif "runs" in document:
        imported = read_sarif(document, root, complete=complete, has_file=has_file)
    elif "findings" in document and "schemaVersion" in document:
        imported = read_own_export(document)
    elif is_osv_scanner(document):
        imported = read_osv_scanner(document, root, has_file=has_file)
    elif _is_semgrep(document):
        imported = read_semgrep(document, root, complete=complete, has_file=has_file)
    else:
        raise InvalidFile(f"it is JSON, but not {_KINDS}; most scanners can write SARIF")
    if code := as_text(name, 255):
        imported.model_code = code
        imported.model_name = code
    return imported


def parse_json(content: bytes) -> JsonObject:
    """Decode a JSON object. Its results and findings may stay undecoded, for `iter_objects` to give in turn."""
    document = _decode(content)
    if not isinstance(document, dict):
        raise InvalidFile(_NO_OBJECT)
    return document


def _decode(content: bytes) -> Any:
    if len(content) > MAX_IMPORT_BYTES:
        raise InvalidFile(f"it is larger than the limit of {MAX_IMPORT_BYTES >> 20} MiB")
    if not content or content.isspace():
        raise InvalidFile("it is empty")
    encoding = json.detect_encoding(content)
    if encoding != "utf-8":
        content = content.decode(encoding, "replace").encode()
    return decode_json(content, _Outline)


def _is_semgrep(document: JsonObject) -> bool:
    # Other tools' own formats have `results` too; read as Semgrep's they would lose every location.
    results = document.get("results")
    if not isinstance(results, list):
        return False
    return not results or any("check_id" in result for result in iter_objects(results, "results"))
