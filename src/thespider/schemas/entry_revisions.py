"""A short name for what a work entry says, by which an import sees what has changed."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any


def compute_revision(entry: Mapping[str, Any]) -> str:
    """Hash an entry, or the batch item that writes it, to one value. Revisions are stored, so this must not change."""
    times = [entry.get("startedAt"), entry.get("endedAt")]
    content = [
        entry.get("projectId"),
        str(entry["entryDate"]),
        entry["durationMinutes"],
        entry["description"],
        entry.get("note") or "",
        entry.get("tags") or [],
        [time and datetime.fromisoformat(str(time)).timestamp() for time in times],
    ]
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    return f"r{digest[:16]}"  # with a letter first, no spreadsheet takes it for a number
