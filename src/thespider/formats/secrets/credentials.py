"""Knowing a credential again without keeping its value."""

import hashlib

from thespider.schemas.secrets import CREDENTIAL


def hash_credential(value: str) -> str:
    """Return the `tool_fingerprint` for a report of this value. It is the same in every file, commit and tool."""
    return CREDENTIAL + hashlib.blake2b(value.encode(errors="replace"), digest_size=12).hexdigest()
