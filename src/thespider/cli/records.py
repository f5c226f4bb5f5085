"""The allow-lists that `--json` documents are built from, so that nothing else of a server's reply gets through."""

from collections.abc import Mapping
from typing import Any

Record = dict[str, Any]

SUMMARY_KEYS = ("total", "open", "severe_open", "needs_retest")


def _keys(names: str) -> dict[str, bool]:
    """Each key, and whether it is an array."""
    return {name.removesuffix("[]"): name.endswith("[]") for name in names.split()}


_LIST_RECORD = _keys(
    """id fingerprint canonical_title canonical_severity status bucket_code primary_file primary_line reports models[]
    passes[] profiles_seen[] likelihood first_seen_at last_seen_at updated_at web_url"""
)


def _picked(source: Mapping[str, Any], keys: dict[str, bool]) -> Record:
    """Every key: what the source lacks is null, or for an array empty."""
    return {key: source.get(key) or [] if is_array else source.get(key) for key, is_array in keys.items()}


def list_record(finding: Mapping[str, Any]) -> Record:
    return _picked(finding, _LIST_RECORD)
