"""Telling what kind of file is being imported, and reading it."""

import json

from thespider.formats.own_export import read_own_export
from thespider.formats.sarif import read_sarif
from thespider.formats.semgrep import read_semgrep
from thespider.formats.values import InvalidFile, Json, as_object, as_text
from thespider.wire.plans import ImportedFile

__all__ = ["MAX_IMPORT_BYTES", "InvalidFile", "parse_json", "read_import"]

MAX_IMPORT_BYTES = 256 << 20
_KINDS = "SARIF 2.1.0, Semgrep JSON or a TheSpider export"


def read_import(content: bytes, name: str | None, root: str | None = None, *, complete: bool = False) -> ImportedFile:
    """`name` replaces the tool's name as the model code. Absolute paths under `root` become relative to it."""
    document = parse_json(content)
    if "runs" in document:
        imported = read_sarif(document, root, complete=complete)
    elif "findings" in document and "schemaVersion" in document:
        imported = read_own_export(document)
    elif _is_semgrep(document):
        imported = read_semgrep(document, root)
    else:
        raise InvalidFile(f"it is JSON, but not {_KINDS}; most scanners can write SARIF")
    if code := as_text(name, 255):
        imported.model_code = imported.model_name = code
    return imported


def parse_json(content: bytes) -> Json:
    if len(content) > MAX_IMPORT_BYTES:
        raise InvalidFile(f"it is larger than the limit of {MAX_IMPORT_BYTES >> 20} MiB")
    if not content or content.isspace():
        raise InvalidFile("it is empty")
    try:
        document = json.loads(content, strict=False)
    except UnicodeDecodeError as error:
        raise InvalidFile(f"it is not UTF-8 or UTF-16 text (at byte {error.start}); save it as UTF-8") from error
    except RecursionError as error:
        raise InvalidFile("its JSON is nested too deeply") from error
    except ValueError as error:
        raise InvalidFile(f"it is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise InvalidFile(f"it is JSON, but not an object, so it is not {_KINDS}")
    return document


def _is_semgrep(document: Json) -> bool:
    """Other tools' own formats have `results` too; read as Semgrep's they would lose every location."""
    results = document.get("results")
    return isinstance(results, list) and (not results or any("check_id" in as_object(r) for r in results))
