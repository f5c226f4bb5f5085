"""Finding the files that set up an application's defences."""

import re
from collections import Counter
from collections.abc import Sequence

from thespider.agent.code_map.routes.records import Route
from thespider.agent.snapshot.snapshot import Snapshot

_CODE = r"\.(?:py|[cm]?[jt]s|go|java|kt|php|rb|cs|rs|exs?)$"
_SETTINGS = re.compile(
    r"(?:^|/)(?:(?:settings|config|configuration|(?:next|nuxt)\.config|settings/\w+(?=\.py)|config/(?:application|production"
    rf"|environments/production|app|session|cors)|\w*Security\w*Config\w*){_CODE}"
    r"|application(?:-prod\w*)?\.(?:properties|ya?ml)$|appsettings\.json$|web\.xml$|nginx\.conf$)",
    re.I,
)
_DEFENCES = re.compile(
    r"(?:^|[/._-])(?:middlewares?|security|auth|authentication|authorization|permissions?|sessions?|csrf|cors|jwt|guard"
    rf"|application_controller|kernel)(?:/index|/__init__)?{_CODE}",
    re.I,
)
_ENTRY_POINTS = re.compile(rf"(?:^|/)(?:main|app|server|application|program|startup){_CODE}", re.I)
_SIGN_IN = re.compile(r"log.?in|sign.?in|sign.?up|register|password|^(?:/api)?(?:/v\d+)?/sessions?/?$", re.I)


def find_control_files(snapshot: Snapshot, routes: Sequence[Route]) -> list[str]:
    """Return the settings, middleware, entry points and sign-in handlers that ship, the most telling first."""
    guarded = Counter(guard.path for route in routes for guard in route.guards if guard.is_shared)
    widely_applied = {path for path, count in guarded.items() if 2 * count >= len(routes)}
    sign_in = {route.handler.path for route in routes if route.handler and _SIGN_IN.search(route.url)}
    ranked = []
    for path, file in snapshot.files.items():
        if file.ships and not file.generated:
            name = path.removeprefix(snapshot.manifest.root)
            signs = (
                path in widely_applied,
                bool(_SETTINGS.search(name) or _DEFENCES.search(name)),
                bool(_ENTRY_POINTS.search(name)) or path in sign_in,
            )
            if any(signs):
                ranked.append((signs.index(True), path.count("/"), path))
    return [path for *_, path in sorted(ranked)]
