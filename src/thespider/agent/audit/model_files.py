"""Which files a full audit keeps from models, and why."""

from collections.abc import Sequence

from thespider.agent.snapshot.own_code import find_foreign_kind
from thespider.agent.snapshot.snapshot import Snapshot
from thespider.schemas.enums import Profile


def list_not_for_models(snapshot: Snapshot, paths: Sequence[str], profile: Profile) -> dict[str, str]:
    """Return the reason for each of these files that is not the application's own code."""
    reasons: dict[str, str] = {}
    for path in paths:
        file = snapshot.files[path]
        if file.generated:
            continue
        if file.test and profile == "security":
            reasons[path] = "test code"
        elif kind := find_foreign_kind(path.removeprefix(snapshot.manifest.root), snapshot.read(path)):
            reasons[path] = kind
    if any(snapshot.files[path].source and path not in reasons for path in paths):
        return reasons
    # Whoever audits a folder of tests, or one library, means that code.
    return {path: reason for path, reason in reasons.items() if not snapshot.files[path].source}
